"""OpenAI's Completions: the model goes on from a text, with no chat template."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate

from pydantic import Field
from starlette.routing import Route

from onhand.messages import Message
from onhand.server.dialects import reading
from onhand.server.dialects.chat.request import StreamOptions
from onhand.server.dialects.chat.response import envelope_of, usage_of
from onhand.server.dialects.endpoint import Asked, reply_route
from onhand.server.dialects.logprobs import logprobs_of
from onhand.server.dialects.replies import Reply, Step
from onhand.server.errors import ApiError
from onhand.server.served import Served
from onhand.server.wires import Json

_UNSUPPORTED: reading.Unsupported = {"n": (1,), "best_of": (1,), "echo": (False,), "suffix": ("",), "grammar": ("",)}


class _Body(reading.OwnOptions, reading.Sampling):
    prompt: str | list[str]
    max_tokens: reading.TokenLimit = None
    logprobs: int | None = Field(default=None, ge=0, le=reading.MOST_ALTERNATIVES)
    stream: bool = False
    stream_options: StreamOptions = Field(default_factory=StreamOptions)


def routes(served: Served) -> list[Route]:
    return [reply_route("/v1/completions", served, _read_request)]


def _read_request(content: bytes) -> Asked:
    body = reading.validated(_Body, content, _UNSUPPORTED)
    prompts = [body.prompt] if isinstance(body.prompt, str) else body.prompt
    if len(prompts) != 1 or not prompts[0]:
        raise ApiError(400, "prompt must be one text that is not empty.", param="prompt")
    options = {"max_total_tokens": body.max_tokens, "logprobs": body.logprobs} | body.sampling()
    request = reading.api_request(body, [Message("user", prompts[0])], is_raw=True, **options)
    return Asked(body.model, request, _Writer(body), body.stream)


@dataclass(frozen=True)
class _Writer:
    body: _Body

    def whole(self, reply: Reply, model: str) -> Json:
        outcome = {"choices": [self._last_choice(reply) | {"text": reply.text}], "usage": usage_of(reply.end.usage)}
        return envelope_of("cmpl", "text_completion", model) | outcome | reply.own_fields

    def stream(self, reply: Reply, steps: Iterable[Step], model: str) -> Iterator[Json]:
        envelope = envelope_of("cmpl", "text_completion", model)
        for step in steps:
            if step.text and step.block.kind == "text":
                yield envelope | {"choices": [{"index": 0, "text": step.text, "logprobs": None, "finish_reason": None}]}
        yield envelope | {"choices": [self._last_choice(reply) | {"text": ""}]} | reply.own_fields
        if self.body.stream_options.include_usage:
            yield envelope | {"choices": [], "usage": usage_of(reply.end.usage)}

    def _last_choice(self, reply: Reply) -> Json:
        logprobs = None if self.body.logprobs is None else _in_columns(logprobs_of(reply))
        return {"index": 0, "logprobs": logprobs, "finish_reason": "length" if reply.is_cut else "stop"}


def _in_columns(entries: list[Json]) -> Json:
    tokens = [entry["token"] for entry in entries]
    return {
        "tokens": tokens,
        "token_logprobs": [entry["logprob"] for entry in entries],
        "top_logprobs": [{other["token"]: other["logprob"] for other in entry["top_logprobs"]} for entry in entries],
        "text_offset": list(accumulate(map(len, tokens), initial=0))[:-1],
    }
