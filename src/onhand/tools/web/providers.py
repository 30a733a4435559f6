"""The search services. Each is given a query and contacts only its own host."""

import asyncio
import html
import importlib
import os
import re
from typing import Any, NamedTuple

import httpx2

from onhand.errors import ToolError
from onhand.workers import on_thread

BRAVE_API = "https://api.search.brave.com/res/v1/web/search"
_CHALLENGE = re.compile("captcha|anomaly|unusual traffic|are (you )?(a )?(human|robot)|not a (ro)?bot", re.IGNORECASE)
_NOTHING_FOUND = re.compile("no results|not (find|match)|n.t find|not many great matches|no pages found", re.IGNORECASE)


class Hit(NamedTuple):
    title: str
    url: str
    snippet: str


def _refused(provider: str, status: int | None = None) -> ToolError:
    if status == 429:
        return ToolError(f"{provider} is limiting the rate of searches. Try again later.")
    how = f"HTTP {status}" if status else "it asked for a human check"
    return ToolError(f"{provider} refused the search ({how}). Another search provider can be chosen in the settings.")


def _unreachable(provider: str) -> ToolError:
    return ToolError(f"Could not reach {provider}. There may be no network.")


def ddgs_engine(name: str) -> Any:
    """ddgs's own entry point hides refusals, and turns to every other engine if it has disabled the one asked for."""
    module = importlib.import_module(f"ddgs.engines.{name}")
    [engine] = (it for it in vars(module).values() if isinstance(it, type) and getattr(it, "name", "") == name)
    return engine(timeout=10)


async def through_ddgs(name: str, query: str) -> list[Hit]:
    from ddgs.exceptions import DDGSException

    engine, pages = ddgs_engine(name), []

    def request(*arguments: Any, **options: Any) -> str:
        response = engine.http_client.request(*arguments, **options)
        if response.status_code != 200:
            raise _refused(name, response.status_code)
        pages.append(response.text)
        return str(response.text)

    engine.request = request
    try:
        results = await asyncio.wrap_future(on_thread(lambda: engine.search(query)))
    except DDGSException:
        raise _unreachable(name) from None
    hits = [Hit(it.title, it.href, it.body) for it in results or () if it.href]
    visible = re.sub(r"(?s)<(script|style)\b.*?(</\1>|\Z)", "", "".join(pages))
    if not hits and name != "wikipedia" and not _NOTHING_FOUND.search(visible):
        if _CHALLENGE.search(visible):
            raise _refused(name)
        raise ToolError(f"{name} sent a page with no readable results. It may have refused the search.")
    return hits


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
