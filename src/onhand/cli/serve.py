"""`onhand serve`: the chat app at /, and the API at /v1."""

import signal
import sys
from contextlib import closing
from typing import Annotated

import typer

from onhand.assistant.picking import preload
from onhand.cli.choosing import (
    Backend,
    BaseUrl,
    ContextSize,
    KeyVariable,
    McpFiles,
    ModelName,
    Shortlist,
    ToolFiles,
    chosen_chat_model,
    chosen_model,
    chosen_tools,
)
from onhand.cli.terminal import say


def serve(
    model: ModelName = None,
    tools: ToolFiles = None,
    mcp: McpFiles = None,
    host: Annotated[str, typer.Option(help="Anything but loopback needs an API key.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8642,
    api_key: Annotated[str | None, typer.Option(envvar="ONHAND_API_KEY", help="What clients must send.")] = None,
    allow_origin: Annotated[
        list[str] | None, typer.Option(help="A site whose pages may use the API. May be repeated.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(help="Another name under which the API answers. May be repeated.")
    ] = None,
    alias: Annotated[list[str] | None, typer.Option(help="Another name for the model. May be repeated.")] = None,
    queue: Annotated[int, typer.Option(min=0, help="How many requests may wait.")] = 32,
    shortlist: Shortlist = True,
    context_size: ContextSize = None,
    backend: Backend = None,
    base_url: BaseUrl = None,
    api_key_env: KeyVariable = None,
) -> None:
    """Serve the chat app, and an API for OpenAI's, Anthropic's and Ollama's clients."""
    if not base_url:
        preload(model, backend)
    from onhand.server.access import Access, is_loopback
    from onhand.server.app import create_app, listen, server_for
    from onhand.server.chat import ChatApp, user_token
    from onhand.server.served import Served

    origins = [origin.lower().removesuffix("/") for origin in allow_origin or ()]
    access = Access(api_key, not is_loopback(host), origins, [name.lower() for name in allow_host or ()])
    with listen(host, port, api_key) as listener:
        token, workbench = user_token(), chosen_tools(tools, mcp)
        served = Served(
            chosen_model(model, base_url, api_key_env, context_size, backend), alias or (), queue, shortlist
        )
        chat_model, fallback = chosen_chat_model(model, base_url, api_key_env, context_size, backend)
        chat = ChatApp(chat_model, workbench, token, fallback)
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        say(f"Serving {served.name} at {address}/v1")
        say(f"Chat, with a link that is yours alone: {address}/#token={token}")
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # uvicorn raises it again once it has stopped
        with closing(chat):
            server_for(create_app(served, access, chat)).run([listener])
