"""An MCP server that can be told to misbehave.

With the argument `stay`, it stays alive when its input closes. It has one more tool for each word in `MORE_TOOLS`.
"""

import asyncio
import os
import sys
import time
from pathlib import Path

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

    def folder() -> str:
        """Say which folder this runs in."""
        return str(Path.cwd())

    for name in os.environ.get("MORE_TOOLS", "").split():
        server.tool(name=name)(folder)

    return server


if __name__ == "__main__":
    build().run()
    if "stay" in sys.argv:
        time.sleep(60)
