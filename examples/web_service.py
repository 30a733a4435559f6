"""An async web service in which all requests share one model, and each has tools for its own shopping list.

python examples/web_service.py
curl http://127.0.0.1:8000/lists/home -H "Content-Type: application/json" -d '{"text": "Add milk to my list"}'

It has no accounts, so keep it on loopback.
"""

import asyncio
from collections import defaultdict
from contextlib import asynccontextmanager
from typing import Any

import uvicorn
from pydantic import BaseModel, ValidationError
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from onhand import Agent, Context, RequestError


async def add_item(item: str, items: Context[list[str]]) -> str:
    """Add an item to the shopping list."""
    items.append(item)
    return f"Added {item}."


async def list_items(items: Context[list[str]]) -> list[str]:
    """Show what is on the shopping list."""
    return items


class Question(BaseModel):
    text: str
    history: list[dict[str, Any]] = []
    """The `messages` of an earlier response."""


async def ask(request: Request) -> JSONResponse:
    items = request.state.lists[request.path_params["name"]]
    try:
        question = Question.model_validate_json(await request.body())
        result = await request.state.agent.agenerate_with_tools(question.text, history=question.history, context=items)
    except (ValidationError, RequestError) as error:
        return JSONResponse({"error": str(error)}, 400)
    return JSONResponse(result.to_dict() | {"items": items})


@asynccontextmanager
async def lifespan(_: Starlette):
    yield {"agent": await asyncio.to_thread(Agent, tools=[add_item, list_items]), "lists": defaultdict(list)}


app = Starlette(routes=[Route("/lists/{name}", ask, methods=["POST"])], lifespan=lifespan)

if __name__ == "__main__":
    uvicorn.run(app, host="127.0.0.1", port=8000)
