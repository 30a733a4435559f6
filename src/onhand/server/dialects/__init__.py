"""The API's dialects. Each reads its body into one `Request`, and writes one `Reply` in its own form."""

from starlette.routing import Route

from onhand.server.dialects import anthropic, chat, completions, embeddings, ollama, responses
from onhand.server.served import Served


def routes(served: Served) -> list[Route]:
    dialects = (chat, completions, responses, anthropic, ollama, embeddings)
    return [route for dialect in dialects for route in dialect.routes(served)]
