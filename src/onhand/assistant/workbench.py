"""All the tools that the user has, and what their settings say about each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from onhand import builtins
from onhand.assistant.toolfiles import functions_in
from onhand.errors import OnhandError
from onhand.folders import home
from onhand.store import settings
from onhand.tools.builtin.search import destination
from onhand.tools.tool import Tool, toolbox

if TYPE_CHECKING:
    from onhand.tools.mcp import McpTools

_ON_BY_DEFAULT = ("calculator", "get_current_datetime")
_OFFLINE = (builtins.calculator, builtins.get_current_datetime, builtins.get_device_info)


@dataclass(frozen=True)
class Entry:
    tool: Tool
    source: str
    """`built-in`, `file`, or the name of an MCP server."""
    enabled: bool
    trusted: bool
    sends: str
    """What it is known to send off the device, and where."""

    @property
    def needs_approval(self) -> bool:
        return bool(self.tool.options.confirm) and not self.trusted


def _key(tool: Tool, source: str) -> str:
    """What a tool's settings are stored under."""
    if tool.origin:
        return f"mcp/{tool.origin.fingerprint}/{tool.origin.name}"
    return tool.name if source == "built-in" else f"file/{tool.name}"


class Workbench:
    """`mcp.json` in onhand's folder is read along with `mcp_files`, if it exists."""

    def __init__(self, files: Sequence[Path] = (), mcp_files: Sequence[Path] = (), trust: Sequence[str] = ()) -> None:
        self._own = toolbox((function for path in files for function in functions_in(path)), {})
        self._servers: list[McpTools] = []
        for path in [*home().glob("mcp.json"), *mcp_files]:
            from onhand.tools import mcp

            self._servers.append(mcp.McpTools(path, trust=trust))
        self.problems = [problem for servers in self._servers for problem in servers.problems]

    @cached_property
    def _offline(self) -> list[Tool]:
        return list(toolbox(_OFFLINE, {}).values())

    def entries(self) -> dict[str, Entry]:
        """By the name that the model sees, as the settings stand now."""
        chosen = settings.preferences(stored := settings.read())
        search = builtins.web_searcher(chosen.search_provider, url=chosen.search_url, api_key_env=chosen.search_key_env)
        sends = {
            "web_search": f"Sends each query to {destination(chosen.search_provider, chosen.search_url)}.",
            "read_url": "Contacts the site of each page that it reads.",
        }
        external = (tool for servers in self._servers for tool in servers)
        entries = {}
        for name, tool in toolbox(
            [*self._offline, search, builtins.read_url, *self._own.values(), *external], {}
        ).items():
            source = tool.origin.server if tool.origin else "file" if name in self._own else "built-in"
            key, is_builtin = _key(tool, source), not tool.origin and name not in self._own
            enabled = stored.get(f"tool.{key}.enabled", not is_builtin or name in _ON_BY_DEFAULT)
            by_server = bool(tool.origin and stored.get(f"server.{tool.origin.fingerprint}.trusted"))
            trusted = stored.get(f"tool.{key}.trusted", by_server)
            entries[name] = Entry(tool, source, enabled, trusted, sends.get(name, "") if is_builtin else "")
        return entries

    def enabled(self, built_in: bool = True) -> list[Tool]:
        """What to offer the model. Trust lifts `confirm`, and never the check on what could leak."""
        return [
            replace(it.tool, options=replace(it.tool.options, confirm=False)) if it.trusted else it.tool
            for it in self.entries().values()
            if it.enabled and (built_in or it.source != "built-in")
        ]

    def set_enabled(self, name: str, enabled: bool) -> Entry:
        entry = self._entry(name)
        settings.write({f"tool.{_key(entry.tool, entry.source)}.enabled": enabled})
        return entry

    def set_trusted(self, name: str, trusted: bool) -> None:
        """For a tool, or for an MCP server and all its tools."""
        served = [it for it in self.entries().values() if it.tool.origin and it.source == name]
        changes = {f"server.{it.tool.origin.fingerprint}.trusted": trusted for it in served if it.tool.origin}
        changes |= {f"tool.{_key(it.tool, it.source)}.trusted": trusted for it in served or [self._entry(name)]}
        settings.write(changes)

    def _entry(self, name: str) -> Entry:
        if name not in (entries := self.entries()):
            raise OnhandError(f"There is no tool named {name}. `onhand tools list` shows them.")
        return entries[name]

    def close(self) -> None:
        for servers in self._servers:
            servers.close()
