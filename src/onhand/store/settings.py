"""Settings, each stored as JSON under its own key."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

from onhand.errors import RequestError
from onhand.models.base import DEFAULT_TEMPERATURE
from onhand.store.database import database_path, transaction
from onhand.tools.builtin.search import DEFAULT_PROVIDER, NO_PROVIDER, PROVIDERS, web_searcher

_SEARCH_IS_ON = "tool.web_search.enabled"
_RANGES = {"temperature": (0, 2), "max_rounds": (1, 50), "max_tool_calls": (1, 100)}


@dataclass(frozen=True)
class Preferences:
    """Never a key: only the name of the environment variable that holds one."""

    model: str = ""
    remote_url: str = ""
    remote_model: str = ""
    remote_key_env: str = ""
    system: str = ""
    temperature: float = DEFAULT_TEMPERATURE
    max_rounds: int = 5
    max_tool_calls: int = 8
    guards_off: str = ""
    search_provider: str = DEFAULT_PROVIDER
    search_url: str = ""
    search_key_env: str = "BRAVE_API_KEY"

    @property
    def guards(self) -> dict[str, bool]:
        return dict.fromkeys(self.guards_off.replace(",", " ").split(), False)

    @property
    def chosen_temperature(self) -> float | None:
        """None at the default, which leaves the guards free to have results reported greedily."""
        return None if self.temperature == DEFAULT_TEMPERATURE else self.temperature


def read() -> dict[str, Any]:
    if not database_path().exists():
        return {}
    with transaction() as database:
        return {key: json.loads(value) for key, value in database.execute("SELECT key, value FROM settings")}


def write(changes: Mapping[str, Any]) -> None:
    if changes.get(_SEARCH_IS_ON):
        # Turning the search on is consent to one provider. It is stored, so that no change of default can replace it.
        changes = {"search_provider": _search_provider(read()), **changes}
    rows = [(key, json.dumps(value)) for key, value in changes.items()]
    with transaction() as database:
        database.executemany("INSERT OR REPLACE INTO settings VALUES (?, ?)", rows)


def preferences(stored: Mapping[str, Any] | None = None) -> Preferences:
    if stored is None:
        stored = read()
    chosen = {field.name: stored[field.name] for field in fields(Preferences) if field.name in stored}
    chosen["search_provider"] = _search_provider(stored)
    return Preferences(**chosen)


def _search_provider(stored: Mapping[str, Any]) -> str:
    """No provider, if the user agreed to one that is not offered or not on record: queries must not go elsewhere."""
    if "search_provider" not in stored and not stored.get(_SEARCH_IS_ON):
        return DEFAULT_PROVIDER
    provider: str = stored.get("search_provider", NO_PROVIDER)
    if provider not in PROVIDERS:
        return NO_PROVIDER
    return provider


def update_preferences(changes: Mapping[str, Any]) -> None:
    defaults = asdict(Preferences())
    for name, value in changes.items():
        if name not in defaults:
            raise RequestError(f"There is no setting named {name}. They are: {', '.join(defaults)}.")
        kind = type(defaults[name])
        if type(value) not in ((int, float) if kind is float else (kind,)):
            raise RequestError(f"{name} must be { {str: 'text', int: 'a whole number', float: 'a number'}[kind] }.")
        if name in _RANGES and not _RANGES[name][0] <= value <= _RANGES[name][1]:
            raise RequestError(f"{name} must be from {_RANGES[name][0]} to {_RANGES[name][1]}.")
        if name.endswith("_env"):
            check_variable_name(value)
    chosen = Preferences(**asdict(preferences()) | dict(changes))
    web_searcher(chosen.search_provider, url=chosen.search_url)
    if "guards_off" in changes:
        from onhand.guards import chosen_guards

        chosen_guards(chosen.guards)
    write(changes)


def check_variable_name(name: str) -> None:
    """Strict enough that a key pasted by mistake is not stored."""
    if not re.fullmatch("([A-Z_][A-Z0-9_]{0,63})?", name):
        raise RequestError("Give the name of the environment variable that holds the key, such as MY_API_KEY.")
