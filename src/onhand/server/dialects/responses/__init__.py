"""OpenAI's Responses."""

from functools import partial

from starlette.routing import Route

from onhand.server.dialects.endpoint import reply_route
from onhand.server.dialects.responses.request import read_request
from onhand.server.dialects.responses.store import Store
from onhand.server.served import Served


def routes(served: Served) -> list[Route]:
    return [reply_route("/v1/responses", served, partial(read_request, Store()))]
