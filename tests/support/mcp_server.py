"""An MCP server that can be told to misbehave. With an argument, it stays alive when its input closes."""

import asyncio
import os
import sys
import time

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError


def build():
    server = MCPServer("helper", log_level="CRITICAL")

    @server.tool()
    async def calculator(mood: str = "fine") -> str:
        """Say which process this is."""
        if mood == "hang":
            await asyncio.sleep(60)
        if mood == "die":
            os._exit(1)
        if mood == "fail":
            raise ToolError("Not today.")
        return f"{os.getpid()} {os.environ.get('GREETING')} {os.environ.get('SECRET')}"

    return server


if __name__ == "__main__":
    build().run()
    time.sleep(60 * len(sys.argv[1:]))
