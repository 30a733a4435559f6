"""A refusal, before any dialect has worded it."""

import json
from typing import Any

from starlette.responses import Response

from onhand.errors import ContextOverflowError, DocumentError, OnhandError, RequestError, ToolDefinitionError


def json_response(data: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    # As ASCII, since text from a client or a model may hold half of a surrogate pair.
    return Response(json.dumps(data), status, headers, "application/json")


class ApiError(OnhandError):
    def __init__(self, status: int, message: str, *, param: str | None = None, code: str | None = None) -> None:
        super().__init__(message)
        self.status, self.param, self.code = status, param, code

    @classmethod
    def of(cls, error: OnhandError) -> "ApiError":
        if isinstance(error, ApiError):
            return error
        if isinstance(error, ContextOverflowError):
            return cls(400, str(error), param="messages", code="context_length_exceeded")
        return cls(400 if isinstance(error, RequestError | ToolDefinitionError | DocumentError) else 503, str(error))
