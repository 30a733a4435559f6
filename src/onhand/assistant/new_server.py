"""An MCP server that the user describes in a form: what it would run, and adding it."""

import json
import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from onhand.assistant import mcp_file
from onhand.assistant.workbench import Workbench
from onhand.errors import OnhandError, RequestError
from onhand.values import visible

if TYPE_CHECKING:
    from onhand.tools.mcp.server import Server

_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,63}", re.ASCII)
_NAMES_OF_OTHER_SOURCES = ("built-in", "file")
_VARIABLE = re.compile(r"(?P<name>\w+)\s*=\s*(?P<value>.*)", re.ASCII)
_HEADER = re.compile(r"(?P<name>[\w-]+)\s*:\s*(?P<value>.*)", re.ASCII)


@dataclass(frozen=True)
class Preview:
    runs_a_program: bool
    text: str
    """Exactly what will run or be contacted, with an escape for each character that cannot be seen."""
    fingerprint: str


@dataclass(frozen=True)
class NewServer:
    name: str
    target: str
    """A command line, or an http(s) address."""
    folder: str = ""
    variables: str = ""
    """One to a line: `NAME=value` for a command, and `Header: value` for an address."""

    def preview(self) -> Preview:
        """Runs nothing, and contacts nobody."""
        entry = self._entry()
        server = self._checked(entry)
        if server.command:
            shown = {
                "program": str(Path(server.program or "").absolute()),
                "arguments": server.args,
                "folder": server.cwd,
                "variables": entry.get("env", {}),
            }
        else:
            shown = {"address": server.url, "headers": entry.get("headers", {})}
        text = visible(json.dumps(shown, indent=2, ensure_ascii=False))
        return Preview(bool(server.command), text, server.fingerprint)

    def add_to(self, workbench: Workbench, fingerprint: str) -> None:
        """Start it, and keep it if it has tools. `fingerprint` is that of the preview which the user agreed to."""
        from onhand.tools.mcp import McpTools

        entry = self._entry()
        if self._checked(entry).fingerprint != fingerprint:
            raise RequestError("What would run is not what was shown. Go back and review it again.")
        tools = McpTools({"mcpServers": {self.name: entry}})
        try:
            if not list(tools):
                raise RequestError(" ".join(tools.problems) or f"The MCP server {self.name} has no tools.")
            mcp_file.add_entry(self.name, entry)
        except OnhandError:
            tools.close()
            raise
        workbench.add_mcp_tools(tools)

    def _entry(self) -> dict[str, Any]:
        """As `mcp.json` holds it."""
        if "\0" in self.target + self.folder + self.variables:
            raise RequestError("A null character cannot be passed to a server.")
        if self.target.startswith(("http://", "https://")):
            headers = self._pairs(_HEADER, "Header: value")
            return {"url": self.target, "headers": headers} if headers else {"url": self.target}
        command, *arguments = _split(self.target)
        # The folder is always written, or `python server.py` would run other code wherever onhand is next started.
        folder = Path.home() / os.path.expanduser(self.folder)  # noqa: PTH111  (an unknown user must not raise)
        entry: dict[str, Any] = {"command": command, "args": arguments, "cwd": str(folder)}
        if variables := self._pairs(_VARIABLE, "NAME=value"):
            entry["env"] = variables
        return entry

    def _pairs(self, pattern: re.Pattern[str], form: str) -> dict[str, str]:
        pairs = {}
        for number, line in enumerate(self.variables.splitlines(), 1):
            if found := pattern.fullmatch(line.strip()):
                pairs[found["name"]] = found["value"]
            elif line.strip():
                raise RequestError(f"Write line {number} of the variables as {form}.")
        return pairs

    def _checked(self, entry: dict[str, Any]) -> "Server":
        from onhand.tools.mcp.config import read_config

        if not _NAME.fullmatch(self.name):
            raise RequestError("A server's name has up to 64 letters and digits, and may have - . or _ among them.")
        if self.name in _NAMES_OF_OTHER_SOURCES:
            raise RequestError(f"The name {self.name} is taken by onhand. Choose another.")
        mcp_file.check_name_is_free(self.name)
        servers, problems = read_config({"mcpServers": {self.name: entry}})
        if problems:
            raise RequestError(problems[0])
        server = servers[0]
        if server.command and not os.path.isdir(server.cwd):  # noqa: PTH112  (a name too long for a path must not raise)
            raise RequestError(f"There is no folder {server.cwd}.")
        if server.command and not server.program:
            raise RequestError(f"The command {server.command} was not found.")
        return server


def _split(command_line: str) -> list[str]:
    """Quotes group words, as in a shell. No shell runs it, so nothing else has a meaning."""
    if os.name == "nt":  # where a backslash belongs to a path
        command_line = command_line.replace("\\", "\\\\")
    try:
        words = shlex.split(command_line)
    except ValueError as error:
        raise RequestError(f"The command cannot be read: {str(error).lower()}.") from error
    if not words:
        raise RequestError("Give a command, or an http(s) address.")
    return words
