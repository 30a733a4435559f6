"""Tools from Model Context Protocol servers."""

import asyncio
import atexit
import logging
import os
import re
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import wait
from dataclasses import replace
from typing import Any, Self

from onhand.errors import ToolDefinitionError, ToolError
from onhand.messages import ToolDefinition
from onhand.tools.mcp.config import read_config
from onhand.tools.mcp.connection import Connection
from onhand.tools.tool import Options, Origin, Tool
from onhand.tools.trust import with_trust
from onhand.workers import background_loop, on_loop

_log = logging.getLogger("onhand")


class McpTools:
    """Starts the servers in an `mcpServers` file or dict, and holds their tools: `Agent(tools=[*McpTools(...)])`.

    A server that cannot be used is left out, and named in `problems`.

    Args:
        trust: What may run without approval: `server/tool` for one tool, and `server` for all of them. If the server
            has a tool with its own name, `server` is that tool, and `server/` is all of them.
        timeout: Seconds to wait for a call.
        start_timeout: Seconds to wait for a server to start.
    """

    def __init__(
        self,
        config: str | os.PathLike[str] | Mapping[str, Any],
        *,
        trust: Collection[str] = (),
        timeout: float = 30,
        start_timeout: float = 30,
    ) -> None:
        self.servers, self.problems = read_config(config)
        self._loop = background_loop("mcp")
        self._connections = [Connection(server, timeout, start_timeout) for server in self.servers]
        self._tools: list[Tool] = []
        atexit.register(self.close)
        listings = [on_loop(connection.list_tools(), self._loop) for connection in self._connections]
        for connection, listing in zip(self._connections, listings, strict=True):
            try:
                listed = listing.result()
            except ToolError as error:
                self.problems.append(str(error))
                continue
            for definition in listed:
                if definition.name in connection.server.disabled_tools:
                    continue
                try:
                    self._tools.append(self._tool(connection, definition, timeout + start_timeout))
                except ToolDefinitionError as error:
                    self.problems.append(f"A tool of the MCP server {connection.server.name} was left out. {error}")
        self._tools, unclear = with_trust(self._tools, [trust] if isinstance(trust, str) else trust)
        self.problems += unclear
        for problem in self.problems:
            _log.warning("%s", problem)

    def _tool(self, connection: Connection, definition: ToolDefinition, timeout: float) -> Tool:
        server, name = connection.server, definition.name

        async def execute(arguments: dict[str, Any]) -> Any:
            if self._is_inherited:
                raise ToolError("This MCP server belongs to the parent process. Make the McpTools after the fork.")
            return await asyncio.wrap_future(on_loop(connection.call(name, arguments), self._loop))

        # MCP allows dots and 128 characters in a name, and OpenAI's API does not.
        usable = replace(definition, name=re.sub(r"^\W|[^\w-]", "_", name, flags=re.ASCII)[:64])
        origin = Origin(server.name, name, server.fingerprint)
        return replace(
            Tool.from_definition(usable, execute), options=Options(confirm=True, timeout=timeout), origin=origin
        )

    @property
    def _is_inherited(self) -> bool:
        """Whether this is a forked child's copy, whose event loop has no thread."""
        return self._loop is not background_loop("mcp")

    def __iter__(self) -> Iterator[Tool]:
        return iter(self._tools)

    def close(self) -> None:
        """Stop the servers. This also happens at exit."""
        atexit.unregister(self.close)
        if not self._is_inherited:
            wait([on_loop(connection.close(), self._loop) for connection in self._connections], timeout=10)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
