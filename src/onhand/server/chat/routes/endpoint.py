"""What every route under /app does: check the user's token, read the request, and word a refusal."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from onhand.assistant.chat import ConsentNeededError
from onhand.inputs import first_problem
from onhand.server.access import has_secret
from onhand.server.errors import ApiError, json_response
from onhand.store import conversations


class Input(BaseModel, defer_build=True):
    pass


class Query(Input):
    """The parameters in an address."""

    id: int = Field(1, ge=1, lt=2**62)
    before: int | None = Field(None, ge=1, lt=2**62)
    offset: int = Field(0, ge=0, lt=2**31)
    q: str = ""
    format: Literal["md", "json"] = "md"


@dataclass(frozen=True)
class Endpoint:
    method: str
    path: str
    work: Callable[[Query, Any], Any]
    """Is given the query and the body, on a worker thread. It returns JSON data or a response."""
    body: type[BaseModel] = Input

    def route(self, token: str) -> Route:
        async def respond(request: Request) -> Response:
            if not has_secret(request.headers.get("Authorization", ""), f"Bearer {token}"):
                raise ApiError(401, "Open the link that `onhand serve` printed.", code="token_needed")
            outcome = await self._run(*await self._read(request))
            if isinstance(outcome, Response):
                return outcome
            return json_response(outcome, headers={"Cache-Control": "no-store"})

        return Route(f"/app/{self.path}", respond, methods=[self.method])

    async def _read(self, request: Request) -> tuple[Query, BaseModel]:
        try:
            query = Query.model_validate({**request.query_params, **request.path_params})
            body = self.body.model_validate(json.loads(await request.body() or "{}"))
        except ValidationError as error:
            raise ApiError(400, f"Invalid {first_problem(error)}") from error
        except (ValueError, RecursionError) as error:
            raise ApiError(400, "The body is not valid JSON.") from error
        return query, body

    async def _run(self, query: Query, body: BaseModel) -> Any:
        try:
            return await run_in_threadpool(self.work, query, body)
        except conversations.NotFoundError as error:
            raise ApiError(404, str(error), code="not_found") from error
        except conversations.OutdatedError as error:
            raise ApiError(409, str(error), code="outdated") from error
        except ConsentNeededError as error:
            raise ApiError(409, str(error), code="consent_needed") from error
