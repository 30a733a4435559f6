"""Read the `mcpServers` JSON that other clients and editors use."""

import io
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from onhand.errors import OnhandError
from onhand.folders import home
from onhand.inputs import first_problem, read_commented_json, read_text
from onhand.tools.mcp.server import Server
from onhand.tools.mcp.variables import editor_variables, expanded

# A project keeps an editor's settings in one of these, directly below its root.
_EDITOR_FOLDERS = (".vscode", ".cursor", ".roo", ".gemini")


@dataclass(frozen=True)
class _Folders:
    workspace: Path
    """What `${workspaceFolder}` stands for."""
    start: Path
    """Where servers start, unless they say otherwise."""


def read_config(source: str | os.PathLike[str] | Mapping[str, Any]) -> tuple[list[Server], list[str]]:
    """The servers that are turned on, and what is wrong with those that cannot be used."""
    if isinstance(source, Mapping):
        label = "The MCP configuration"
        config = source
        folders = _Folders(Path.cwd(), Path.cwd())
    else:
        label = os.fspath(source)
        config = read_commented_json(Path(source))
        folders = _folders_of(Path(source))

    entries = None
    if isinstance(config, Mapping):
        entries = config.get("mcpServers", config.get("servers"))
    if not isinstance(entries, Mapping):
        raise OnhandError(f'{label} has no "mcpServers" object.')

    variables = editor_variables(folders.workspace, config.get("inputs"))
    servers, problems = [], []
    for name, entry in entries.items():
        try:
            if not isinstance(entry, Mapping):
                raise ValueError("it must be an object")
            if not entry.get("disabled") and entry.get("enabled", True):
                servers.append(_server(name, expanded(entry, variables), folders))
        except ValidationError as error:
            problems.append(f"The MCP server {name} was left out: {first_problem(error)}")
        except OnhandError as error:
            problems.append(f"The MCP server {name} was left out. {error}")
        except (ValueError, RuntimeError) as error:  # nested too deeply, or a path in the home of an unknown user
            problems.append(f"The MCP server {name} was left out: {str(error).rstrip('.')}.")
    return servers, problems


def _folders_of(file: Path) -> _Folders:
    folder = Path(os.path.abspath(file.expanduser())).parent  # noqa: PTH100  (a link belongs to the project it is in)
    if _serves_every_project(folder):
        return _Folders(Path.cwd(), Path.cwd())
    if folder.name in _EDITOR_FOLDERS:
        return _Folders(folder.parent, folder.parent)
    return _Folders(folder, Path.cwd())


def _serves_every_project(folder: Path) -> bool:
    """Whether it holds a user's own settings. Their workspace is wherever the user is, and not their whole home."""
    is_vs_code_profile = folder.name == "User" or folder.parent.parts[-2:] == ("User", "profiles")
    return is_vs_code_profile or folder in (home(), Path.home(), Path.home() / ".cursor", Path.home() / ".gemini")


def _server(name: str, entry: dict[str, Any], folders: _Folders) -> Server:
    server = Server.model_validate(entry | {"name": name})
    if server.type == "sse":
        raise ValueError("it uses the old SSE transport, and only stdio and streamable HTTP are supported")
    if not server.command:
        if not server.url.startswith(("http://", "https://")):
            raise ValueError('it needs a "command", or an http(s) "url"')
        return server

    # Settled here, so that a server that is started again is the one that was trusted, wherever the process has moved.
    server.cwd = os.path.realpath(folders.start / Path(server.cwd).expanduser())
    if server.env_file:
        server.env = _read_env_file(folders.workspace / Path(server.env_file).expanduser()) | server.env
    return server


def _read_env_file(path: Path) -> dict[str, str]:
    from dotenv import dotenv_values

    # Editors take the values as they are written, and a password may well hold "${".
    values = dotenv_values(stream=io.StringIO(read_text(path), newline=None), interpolate=False)
    return {name: value for name, value in values.items() if value is not None}
