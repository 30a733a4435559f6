"""Which paths belong to the API, and how each of its dialects frames a stream and words a refusal."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from starlette.responses import Response

from onhand.server.errors import ApiError, json_response
from onhand.server.streams import Framing

Json = dict[str, Any]

_UNDER_V1 = ("chat", "completions", "embeddings", "responses", "messages", "models")
_ANTHROPIC_ERRORS = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    503: "api_error",
}
_HEADERS = {429: {"Retry-After": "2"}, 401: {"WWW-Authenticate": "Bearer"}}


@dataclass(frozen=True)
class Wire:
    framing: Framing
    error_body: Callable[[ApiError], Json]
    error_event: Callable[[ApiError], Json]
    """For an error after a stream has begun."""

    def refusal(self, error: ApiError) -> Response:
        return json_response(self.error_body(error), error.status, _HEADERS.get(error.status))


def _openai_error(error: ApiError) -> Json:
    kind = {429: "rate_limit_error", 503: "server_error"}.get(error.status, "invalid_request_error")
    return {"error": {"message": str(error), "type": kind, "param": error.param, "code": error.code}}


def _responses_error_event(error: ApiError) -> Json:
    """The spec has the fields at the top, and OpenAI's clients raise only for those under `error`."""
    return {"type": "error", "message": str(error), "param": error.param, "code": error.code} | _openai_error(error)


def _anthropic_error(error: ApiError) -> Json:
    # Its clients shorten a conversation when they read these words.
    opening = "prompt is too long: " if error.code == "context_length_exceeded" else ""
    kind = _ANTHROPIC_ERRORS.get(error.status, "invalid_request_error")
    fields: Json = {"type": kind, "message": f"{opening}{error}"}
    if error.param == "thread":  # on reading this, a tool runner sends the whole conversation instead
        fields["details"] = {"error_code": "thread_unsupported_request"}
    return {"type": "error", "error": fields}


def _ollama_error(error: ApiError) -> Json:
    return {"error": str(error)}


_OPENAI = Wire(Framing(ending="data: [DONE]\n\n"), _openai_error, _openai_error)
_BY_PREFIX = {
    "/v1/responses": Wire(Framing(names_events=True), _openai_error, _responses_error_event),
    "/v1/messages": Wire(Framing(names_events=True), _anthropic_error, _anthropic_error),
    "/api": Wire(Framing(is_lines=True), _ollama_error, _ollama_error),
}


def usual_path(path: str) -> str:
    """The path that a client means, if its base URL lacks `/v1` or has it where the client adds its own."""
    if path.startswith(("/v1/v1/", "/v1/api/")):
        return path.removeprefix("/v1")
    first_part = path.removeprefix("/").partition("/")[0]
    return f"/v1{path}" if first_part in _UNDER_V1 else path


def is_api(path: str) -> bool:
    return path.startswith(("/v1", "/api"))


def wire_of(path: str) -> Wire:
    return next((wire for prefix, wire in _BY_PREFIX.items() if path.startswith(prefix)), _OPENAI)
