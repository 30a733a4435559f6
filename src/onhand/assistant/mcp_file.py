"""Add a server to the user's `mcp.json`, and leave all that they wrote there as it is, comments included."""

import json
import re
import tempfile
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from onhand.errors import OnhandError, RequestError
from onhand.folders import home
from onhand.inputs import read_commented_json, read_text
from onhand.store.staging import locked

_EMPTY_FILE = '{\n  "mcpServers": {\n  }\n}\n'
_MARGIN = "    "


def mcp_path() -> Path:
    return home() / "mcp.json"


def check_name_is_free(name: str) -> None:
    config = _read_config()
    if name in config[_servers_key(config)]:
        raise RequestError(f"{mcp_path()} has a server named {name} already. Choose another name.")


def add_entry(name: str, entry: dict[str, Any]) -> None:
    path = mcp_path()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with locked(path):
            check_name_is_free(name)
            _rewrite(path.resolve(), name, entry)  # resolved, so that a link stays a link
    except OSError as error:
        raise OnhandError(f"Could not write {path}: {error.strerror}.") from error


def _rewrite(path: Path, name: str, entry: dict[str, Any]) -> None:
    """The new text takes the file's place only if it reads as the old one with the one server more."""
    text = read_text(path) if path.exists() else _EMPTY_FILE
    config = _read_config()
    key = _servers_key(config)
    wanted = config | {key: config[key] | {name: entry}}
    member = textwrap.indent(f"{json.dumps(name)}: {json.dumps(entry, indent=2)}", _MARGIN)
    if config[key]:
        member += ","
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        staged = Path(folder, path.name)
        staged.touch(0o600)
        for candidate in _with_member(text, key, member):
            staged.write_bytes(candidate.encode())
            if _reads_as(staged, wanted):
                staged.replace(path)
                return
    raise OnhandError(f"The server could not be added to {path} without changing the rest. Add it in an editor.")


def _with_member(text: str, key: str, member: str) -> Iterator[str]:
    """The text with the member at each place that looks like the start of the servers. Some may be in comments."""
    addition = f"\n{member}"
    if "\r\n" in text:
        addition = addition.replace("\n", "\r\n")
    for opening in re.finditer(rf"""{key}["']?\s*:\s*\{{""", text):
        yield text[: opening.end()] + addition + text[opening.end() :]


def _reads_as(path: Path, wanted: dict[str, Any]) -> bool:
    try:
        return bool(read_commented_json(path) == wanted)
    except OnhandError:
        return False


def _read_config() -> dict[str, Any]:
    path = mcp_path()
    config = read_commented_json(path) if path.exists() else json.loads(_EMPTY_FILE)
    if not isinstance(config, dict) or not isinstance(config.get(_servers_key(config)), dict):
        raise OnhandError(f'{path} has no "mcpServers" object.')
    return config


def _servers_key(config: dict[str, Any]) -> str:
    return "mcpServers" if "mcpServers" in config else "servers"
