"""Read the `mcpServers` JSON that other clients use."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from onhand.errors import OnhandError
from onhand.inputs import first_problem, json_problem, read_text

_VARIABLE = re.compile(r"\$\{(?:env:)?([^}:]+(?::(?!-)[^}]*)?)(?::-([^}]*))?\}")


class Server(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, hide_input_in_errors=True)

    name: str
    type: str = ""
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = Field({}, repr=False)
    cwd: str | None = None
    url: str = Field("", validation_alias=AliasChoices("url", "serverUrl", "httpUrl"), repr=False)
    headers: dict[str, str] = Field({}, repr=False)

    @property
    def fingerprint(self) -> str:
        """Trust is given to a program or an address, and not to whatever has its name in some file."""
        return hashlib.sha256(json.dumps([self.command, self.args, self.url]).encode()).hexdigest()[:12]


def read_config(source: str | os.PathLike[str] | Mapping[str, Any]) -> tuple[list[Server], list[str]]:
    """The servers that are turned on, and what is wrong with those that cannot be used."""
    label = "The MCP configuration" if isinstance(source, Mapping) else os.fspath(source)
    try:
        config = source if isinstance(source, Mapping) else json.loads(read_text(Path(source)))
    except (ValueError, RecursionError) as error:
        raise OnhandError(f"{label} is not valid JSON: {json_problem(error)}") from error
    entries = config.get("mcpServers", config.get("servers")) if isinstance(config, Mapping) else None
    if not isinstance(entries, Mapping):
        raise OnhandError(f'{label} has no "mcpServers" object.')
    servers, problems = [], []
    for name, entry in entries.items():
        try:
            if not isinstance(entry, Mapping):
                raise ValueError("it must be an object")
            if not entry.get("disabled") and entry.get("enabled", True):
                servers.append(_server(name, entry))
        except ValidationError as error:
            problems.append(f"The MCP server {name} was left out: {first_problem(error)}")
        except (ValueError, RecursionError) as error:
            problems.append(f"The MCP server {name} was left out: {error}.")
    return servers, problems


def _server(name: str, entry: Mapping[str, Any]) -> Server:
    server = Server.model_validate({key: _expanded(it) for key, it in entry.items() if it is not None} | {"name": name})
    if server.type == "sse":
        raise ValueError("it uses the old SSE transport, and only stdio and streamable HTTP are supported")
    if not server.command and not server.url.startswith(("http://", "https://")):
        raise ValueError('it needs a "command", or an http(s) "url"')
    return server


def _expanded(value: Any) -> Any:
    def replacement(variable: re.Match[str]) -> str:
        found = os.environ.get(variable[1], variable[2])
        if found is None:
            raise ValueError(f"it needs the environment variable {variable[1]}")
        return found

    if isinstance(value, Mapping):
        return {key: _expanded(it) for key, it in value.items()}
    if isinstance(value, list):
        return list(map(_expanded, value))
    if isinstance(value, bool):
        return json.dumps(value)
    return _VARIABLE.sub(replacement, value) if isinstance(value, str) else value
