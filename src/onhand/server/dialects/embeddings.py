"""Embeddings, in OpenAI's form and in Ollama's."""

import base64
from collections.abc import Awaitable, Callable
from typing import Any, Literal

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from onhand.retrieval.embeddings import DIMENSIONS, Vectors, embed, encoder
from onhand.server.dialects import reading
from onhand.server.errors import ApiError, json_response
from onhand.server.served import Served
from onhand.server.wires import Json
from onhand.weights.embedding_model import NAME

_MOST_TEXTS = 2048
_MOST_CHARACTERS = 1_000_000
_OWN_NAMES = ("", "default", "onhand", "all-minilm", NAME.lower())
_HOSTED_PREFIX = "text-embedding-"


class _Body(reading.Part):
    model: str = ""
    input: Any = None
    prompt: Any = None
    dimensions: int | None = None
    encoding_format: Literal["float", "base64"] = "float"


def routes(served: Served) -> list[Route]:
    def endpoint(write: Callable[[_Body], Json]) -> Callable[[Request], Awaitable[Response]]:
        def answer(content: bytes) -> Response:
            return json_response(write(reading.validated(_Body, content, {})))

        async def handle(request: Request) -> Response:
            content = await request.body()
            with served.place():
                return await run_in_threadpool(answer, content)

        return handle

    writers = {"/v1/embeddings": _for_openai, "/api/embed": _for_ollama, "/api/embeddings": _for_ollama_prompt}
    return [Route(path, endpoint(write), methods=["POST"]) for path, write in writers.items()]


def _for_openai(body: _Body) -> Json:
    vectors, tokens = _embedded(body, body.input)
    data = []
    for index, vector in enumerate(vectors):
        written = vector.tolist()
        if body.encoding_format == "base64":
            written = base64.b64encode(vector.astype("<f4").tobytes()).decode()
        data.append({"object": "embedding", "index": index, "embedding": written})
    return {"object": "list", "data": data, "model": NAME, "usage": {"prompt_tokens": tokens, "total_tokens": tokens}}


def _for_ollama(body: _Body) -> Json:
    vectors, tokens = _embedded(body, body.input or [])
    return {"model": NAME, "embeddings": vectors.tolist(), "prompt_eval_count": tokens}


def _for_ollama_prompt(body: _Body) -> Json:
    vectors, _ = _embedded(body, [body.prompt])
    return {"embedding": vectors[0].tolist()}


def _embedded(body: _Body, given: Any) -> tuple[Vectors, int]:
    """The vectors, and how many tokens were read."""
    name = body.model.lower().rpartition("/")[2].partition(":")[0]
    if name not in _OWN_NAMES and not name.startswith(_HOSTED_PREFIX):
        message = f"The only embedding model is {NAME}, and not {body.model[:100]!r}. Use 'default'."
        raise ApiError(404, message, param="model", code="model_not_found")
    if body.dimensions not in (None, DIMENSIONS):
        raise ApiError(400, f"{NAME} has {DIMENSIONS} dimensions, which cannot be changed.", param="dimensions")
    texts = [given] if isinstance(given, str) else given
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
        message = "input must be a text or a list of texts. In LangChain, set check_embedding_ctx_length=False."
        raise ApiError(400, message, param="input")
    if len(texts) > _MOST_TEXTS or sum(map(len, texts)) > _MOST_CHARACTERS:
        message = f"A request may have up to {_MOST_TEXTS:,} texts, with {_MOST_CHARACTERS:,} characters in all."
        raise ApiError(400, message, param="input")
    return embed(texts), sum(len(encoder().tokens_of(text)) for text in texts)
