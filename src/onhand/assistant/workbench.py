"""All the tools that the user has, and what their settings say about each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from onhand import builtins
from onhand.assistant import switches
from onhand.assistant.toolfiles import functions_in
from onhand.errors import OnhandError
from onhand.folders import home
from onhand.store import settings
from onhand.tools.builtin import documents
from onhand.tools.builtin.search import destination
from onhand.tools.tool import Tool, toolbox
from onhand.tools.trust import Target, find_target, with_trust, without_approval

if TYPE_CHECKING:
    from onhand.tools.mcp import McpTools
    from onhand.tools.mcp.server import Server

_ON_BY_DEFAULT = ("calculator", "get_current_datetime")
_OFFLINE = (builtins.calculator, builtins.get_current_datetime, builtins.get_device_info, builtins.search_documents)


@dataclass(frozen=True)
class Entry:
    tool: Tool
    source: str
    """`built-in`, `file`, or the name of an MCP server."""
    enabled: bool
    trusted: bool
    sends: str
    """What it is known to send off the device, and where."""
    switches: switches.Switches

    @property
    def needs_approval(self) -> bool:
        return bool(self.tool.options.confirm) and not self.trusted

    @property
    def is_built_in(self) -> bool:
        return self.source == "built-in" and self.tool.origin is None


class Workbench:
    """`mcp.json` in onhand's folder is read along with `mcp_files`, if it exists."""

    def __init__(self, files: Sequence[Path] = (), mcp_files: Sequence[Path] = (), trust: Sequence[str] = ()) -> None:
        self.problems: list[str] = []
        self._file_tools: dict[str, Tool] = {}
        self._file_of: dict[str, Path] = {}
        for path in files:
            self._add_tools_file(path)

        self._mcp_sets: list[McpTools] = []
        self._mcp_tools: list[Tool] = []
        self._server_by_fingerprint: dict[str, Server] = {}
        for path in [*home().glob("mcp.json"), *mcp_files]:
            self._add_mcp_file(path)

        # Applied to all the files together, since two of them may give one name to different servers.
        self._mcp_tools, unclear = with_trust(self._mcp_tools, trust)
        self.problems += unclear

    def _add_tools_file(self, path: Path) -> None:
        resolved = path.resolve()  # first, since running the file may change the working folder
        functions, problems = functions_in(path)
        self.problems += problems
        for name, tool in toolbox(functions, {}).items():
            self._file_tools[name] = tool
            self._file_of[name] = resolved

    def _add_mcp_file(self, path: Path) -> None:
        from onhand.tools import mcp

        self.add_mcp_tools(mcp.McpTools(path))

    def add_mcp_tools(self, tools: "McpTools") -> None:
        """The servers come first, since another thread may be listing the tools."""
        for server in tools.servers:
            self._server_by_fingerprint[server.fingerprint] = server
        self._mcp_sets.append(tools)
        self._mcp_tools += tools
        self.problems += tools.problems

    @cached_property
    def _offline(self) -> list[Tool]:
        return list(toolbox(_OFFLINE, {}).values())

    def entries(self) -> dict[str, Entry]:
        """By the name that the model sees, as the settings stand now."""
        stored = settings.read()
        chosen = settings.preferences(stored)
        search = builtins.web_searcher(chosen.search_provider, url=chosen.search_url, api_key_env=chosen.search_key_env)
        sends = {
            "web_search": f"Sends each query to {destination(chosen.search_provider, chosen.search_url)}.",
            "read_url": "Contacts the site of each page that it reads.",
        }
        tools = toolbox([*self._offline, search, builtins.read_url, *self._file_tools.values(), *self._mcp_tools], {})
        return {name: self._describe(tool, stored, sends) for name, tool in tools.items()}

    def _describe(self, tool: Tool, stored: Mapping[str, Any], built_in_sends: Mapping[str, str]) -> Entry:
        sends = ""
        if tool.origin:
            source = tool.origin.server
            server = self._server_by_fingerprint[tool.origin.fingerprint]
            own = switches.of_mcp_tool(tool.origin.name, server, stored)
        elif tool.name in self._file_of:
            source = "file"
            own = switches.of_function(tool.name, self._file_of[tool.name])
        else:
            source = "built-in"
            has_documents = tool.name == documents.NAME and documents.are_any_added()
            own = switches.of_built_in(tool.name, tool.name in _ON_BY_DEFAULT or has_documents)
            sends = built_in_sends.get(tool.name, "")
        return Entry(tool, source, own.enabled.is_on(stored), own.trusted.is_on(stored), sends, own)

    def enabled(self, built_in: bool = True) -> list[Tool]:
        """What to offer the model."""
        offered = []
        for entry in self.entries().values():
            if not entry.enabled or (entry.is_built_in and not built_in):
                continue
            offered.append(without_approval(entry.tool) if entry.trusted else entry.tool)
        return offered

    def set_enabled(self, name: str, enabled: bool) -> Entry:
        entry = self._entry(name)
        settings.write({entry.switches.enabled.key: enabled})
        return entry

    def set_trusted(self, name: str, trusted: bool) -> None:
        """For the one tool that the model knows by this name, even if a server has the name too."""
        settings.write({self._entry(name).switches.trusted.key: trusted})

    def mcp_target(self, name: str) -> Target | None:
        """The server or tool that `server`, `server/` or `server/tool` stands for."""
        return find_target(name, self._mcp_tools)

    def set_target_trusted(self, target: Target, trusted: bool) -> None:
        if target.tool is None:
            keys = switches.server_trust_keys(target.fingerprint, settings.read())
        else:
            keys = [switches.mcp_trust_key(target.fingerprint, target.tool)]
        settings.write(dict.fromkeys(keys, trusted))

    def _entry(self, name: str) -> Entry:
        entries = self.entries()
        if name not in entries:
            raise OnhandError(f"There is no tool named {name}. `onhand tools list` shows them.")
        return entries[name]

    def close(self) -> None:
        for tools in self._mcp_sets:
            tools.close()
