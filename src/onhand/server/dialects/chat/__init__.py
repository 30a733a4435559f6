"""OpenAI's Chat Completions, and the list of models."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from onhand.server.dialects.chat.request import read_request
from onhand.server.dialects.endpoint import reply_route
from onhand.server.errors import ApiError, json_response
from onhand.server.served import Served
from onhand.server.wires import Json


def routes(served: Served) -> list[Route]:
    def list_models(_: Request) -> Response:
        return json_response({"object": "list", "data": list(map(_described, served.names())), "has_more": False})

    def get_model(request: Request) -> Response:
        name = request.path_params["name"]
        if name not in (*served.names(), "default"):
            raise ApiError(404, "No such model is installed.", param="model", code="model_not_found")
        return json_response(_described(name))

    return [
        reply_route("/v1/chat/completions", served, read_request),
        Route("/v1/models", list_models),
        Route("/v1/models/{name:path}", get_model),
    ]


def _described(name: str) -> Json:
    """Anthropic's clients ask at the same path."""
    for_anthropic = {"type": "model", "display_name": name, "created_at": "1970-01-01T00:00:00Z"}
    return {"id": name, "object": "model", "created": 0, "owned_by": "onhand"} | for_anthropic
