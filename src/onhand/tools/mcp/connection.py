"""One MCP server, started when it is needed and again after it has died or hung."""

import asyncio
import os
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import IO, Any

import httpx2
from mcp import Client, ConnectionClosedError, MCPError, SessionNotFoundError, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CallToolResult

from onhand.errors import ToolError, ToolTimeoutError
from onhand.messages import ToolDefinition
from onhand.tools.mcp.listing import definition_of, shield_listing
from onhand.tools.mcp.server import Server
from onhand.values import as_text

_MOST_PAGES = 1000


@asynccontextmanager
async def _client(server: Server, log: IO[str]) -> AsyncIterator[Client]:
    async with AsyncExitStack() as stack:
        if server.command:
            if not (found := server.program):
                raise FileNotFoundError(f"the command {server.command} was not found")
            command = [os.path.abspath(found), *server.args]  # noqa: PTH100  (a virtual environment's link must stay one)
            if os.name == "posix":  # on Windows the SDK's job object does this
                command = [
                    sys.executable,
                    "-IS",
                    str(Path(__file__).with_name("tether.py")),
                    str(os.getpid()),
                    *command,
                ]
            options = StdioServerParameters(command=command[0], args=command[1:], env=server.env, cwd=server.cwd)
            transport: Any = stdio_client(options, errlog=log)  # type: ignore[arg-type]
        else:
            http = httpx2.AsyncClient(headers=server.headers, timeout=httpx2.Timeout(None, connect=10))
            transport = streamable_http_client(server.url, http_client=await stack.enter_async_context(http))
        yield await stack.enter_async_context(
            Client(transport, validate_tool_results=False, middleware=[shield_listing])
        )


class Connection:
    """The SDK's client must be entered and left in one task, so each run of the server has a task that owns it."""

    def __init__(self, server: Server, timeout: float, start_timeout: float) -> None:
        self.server, self._timeout, self._start_timeout = server, timeout, start_timeout
        self._ready: asyncio.Future[Client] | None = None
        self._stop = asyncio.Event()
        self._owners: set[asyncio.Task[None]] = set()
        self._closed = False

    async def _own(self, ready: asyncio.Future[Client], stop: asyncio.Event) -> None:
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            try:
                async with asyncio.timeout(self._start_timeout) as starting, _client(self.server, log) as client:
                    starting.reschedule(None)
                    ready.set_result(client)
                    await stop.wait()
            except Exception as error:
                if not ready.done():
                    log.seek(max(log.seek(0, os.SEEK_END) - 300, 0))
                    said = "".join(f" It said: {line}" for line in log.read().strip().splitlines()[-1:])
                    reason = (
                        f"no answer in {self._start_timeout:g} s" if isinstance(error, TimeoutError) else _reason(error)
                    )
                    ready.set_exception(ToolError(f"The MCP server {self.server.name} did not start: {reason}.{said}"))
            finally:
                stop.set()

    async def _connected(self) -> tuple[Client, asyncio.Event]:
        """The client, and the event that ends its run."""
        if self._closed:
            raise ToolError(f"The MCP server {self.server.name} has been closed.")
        if self._ready is None or self._stop.is_set():
            self._ready, self._stop = asyncio.get_running_loop().create_future(), asyncio.Event()
            self._owners.add(owner := asyncio.create_task(self._own(self._ready, self._stop)))
            owner.add_done_callback(self._owners.discard)
        stop = self._stop
        return await asyncio.shield(self._ready), stop

    async def list_tools(self) -> list[ToolDefinition]:
        client, stop = await self._connected()
        tools, cursor = [], None
        try:
            async with asyncio.timeout(self._start_timeout):
                for _ in range(_MOST_PAGES if client.server_capabilities.tools else 0):
                    page = await client.list_tools(cursor=cursor)
                    tools += [definition_of(tool) for tool in page.tools]
                    if not (cursor := page.next_cursor):
                        break
        except Exception as error:
            stop.set()
            raise ToolError(f"The MCP server {self.server.name} did not list its tools: {_reason(error)}.") from error
        return tools

    async def call(self, name: str, arguments: dict[str, Any]) -> Any:
        client, stop = await self._connected()
        try:
            return _outcome(await asyncio.wait_for(client.call_tool(name, arguments), self._timeout))
        except TimeoutError:
            stop.set()
            raise ToolTimeoutError from None
        except ToolError:
            raise
        except Exception as error:
            if isinstance(error, MCPError) and not isinstance(error, ConnectionClosedError | SessionNotFoundError):
                raise ToolError(_reason(error)) from error
            stop.set()
            raise ToolError(
                f"The MCP server {self.server.name} stopped ({_reason(error)}). The call may have taken effect."
            ) from error

    async def close(self) -> None:
        self._closed = True
        if self._ready and not self._ready.done():
            self._ready.cancel()
            for owner in self._owners:
                owner.cancel()
        self._stop.set()
        await asyncio.gather(*self._owners, return_exceptions=True)


def _reason(error: BaseException) -> str:
    return _reason(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else str(error) or type(error).__name__


def _outcome(result: CallToolResult) -> Any:
    texts = (getattr(getattr(it, "resource", it), "text", None) or getattr(it, "uri", None) for it in result.content)
    text = "\n".join(
        str(found or f"[{it.type}, not shown]" * (it.type != "text"))
        for found, it in zip(texts, result.content, strict=True)
    )
    outcome = text if text or result.structured_content is None else result.structured_content
    if result.is_error:
        raise ToolError(as_text(outcome) or "The tool failed.")
    return outcome
