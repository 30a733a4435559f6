"""Settings, each stored as JSON under its own key."""

import json
from typing import Any

from onhand.store.database import database_path, transaction

_ON_BY_DEFAULT = ("calculator", "get_current_datetime")


def read() -> dict[str, Any]:
    if not database_path().exists():
        return {}
    with transaction() as database:
        return {key: json.loads(value) for key, value in database.execute("SELECT key, value FROM settings")}


def write(key: str, value: Any) -> None:
    with transaction() as database:
        database.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (key, json.dumps(value)))


def is_enabled(tool: str) -> bool:
    return bool(read().get(f"tool.{tool}.enabled", tool in _ON_BY_DEFAULT))


def set_enabled(tool: str, enabled: bool) -> None:
    write(f"tool.{tool}.enabled", enabled)
