"""The search services. Each is given a query and contacts only its own host."""

import asyncio
import html
import os
import re
from typing import Any, NamedTuple

import httpx2

from onhand.errors import ToolError
from onhand.workers import on_thread

BRAVE_API = "https://api.search.brave.com/res/v1/web/search"
_DDGS_SECONDS = 10
_CHOOSE_ANOTHER = "Another search provider can be chosen in the settings."


class Hit(NamedTuple):
    title: str
    url: str
    snippet: str


def _refused(provider: str, status: int) -> ToolError:
    if status == 429:
        return ToolError(f"{provider} is limiting the rate of searches. Try again later.")
    return ToolError(f"{provider} refused the search (HTTP {status}). {_CHOOSE_ANOTHER}")


def _unreachable(provider: str) -> ToolError:
    return ToolError(f"Could not reach {provider}. There may be no network.")


async def through_ddgs(name: str, query: str) -> list[Hit]:
    hits: list[Hit] = await asyncio.wrap_future(on_thread(lambda: _search_with_ddgs(name, query)))
    return hits


def _search_with_ddgs(name: str, query: str) -> list[Hit]:
    from ddgs import DDGS
    from ddgs.engines import ENGINES
    from ddgs.exceptions import DDGSException, TimeoutException

    # Asked for an engine that it lacks or has disabled, ddgs would send the query to all the others.
    if name not in ENGINES["text"]:
        raise ToolError(f"The installed version of ddgs cannot search {name}, so nothing was sent. {_CHOOSE_ANOTHER}")
    try:
        results = DDGS(timeout=_DDGS_SECONDS).text(query, backend=name)
    except TimeoutException:
        raise ToolError(f"{name} did not answer within {_DDGS_SECONDS} seconds.") from None
    except DDGSException as error:
        # A failed connection is one of ddgs's errors inside another.
        if any(isinstance(cause, DDGSException) for cause in error.args):
            raise _unreachable(name) from None
        raise _sent_nothing(name) from None
    return [Hit(result["title"], result["href"], result["body"]) for result in results]


def _sent_nothing(name: str) -> ToolError:
    """ddgs says "No results found." for a block too, which must not pass for an answer."""
    if name == "wikipedia":
        return ToolError("wikipedia has no article with a title like that, or it refused the search.")
    return ToolError(
        f"{name} sent no results. It has most likely refused the search, with a block or a rate limit, "
        f"unless nothing matches. Try again later. {_CHOOSE_ANOTHER}"
    )


async def _get_json(provider: str, url: str, advice: dict[int, str], **options: Any) -> Any:
    try:
        async with httpx2.AsyncClient(timeout=None) as client:
            response = await client.get(url, **options)
        if response.status_code in advice:
            raise ToolError(f"{provider} refused the search. {advice[response.status_code]}")
        if response.status_code != 200:
            raise _refused(provider, response.status_code)
        return dict(response.json())
    except httpx2.RequestError:
        raise _unreachable(provider) from None
    except (ValueError, TypeError):
        raise ToolError(f"{provider} did not answer with search results.") from None


async def through_brave_api(query: str, key: str | None, key_variable: str) -> list[Hit]:
    if not (key := (key or os.environ.get(key_variable, "")).strip()):
        raise ToolError(f"The Brave Search API needs a key. Set {key_variable}.")
    headers = {"X-Subscription-Token": key, "Accept": "application/json"}
    params = {"q": " ".join(query.split()[:50]), "count": 5, "text_decorations": "false"}
    advice = dict.fromkeys((401, 403, 422), "Check the API key.")
    reply = await _get_json("The Brave Search API", BRAVE_API, advice, headers=headers, params=params)
    results = (reply.get("web") or {}).get("results", ())
    return [Hit(html.unescape(it["title"]), it["url"], html.unescape(it.get("description", ""))) for it in results]


async def through_searxng(query: str, address: str) -> list[Hit]:
    url = f"{address.rstrip('/').removesuffix('/search')}/search"
    advice = {403: "Add json to search.formats in its settings.yml."}
    # SearXNG would take a word that starts with ! as an order to use another engine, or to redirect.
    reply = await _get_json("SearXNG", url, advice, params={"q": re.sub(r"(?<!\S)!+", "", query), "format": "json"})
    if not reply.get("results") and reply.get("unresponsive_engines"):
        raise ToolError("SearXNG's engines refused the search or could not be reached.")
    return [Hit(it.get("title", ""), it["url"], it.get("content") or "") for it in reply.get("results", ())]
