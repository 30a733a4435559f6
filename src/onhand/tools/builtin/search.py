"""Search the web. The query goes to the chosen provider, and to no one else."""

import re
from collections.abc import Callable, Iterator, Sequence
from urllib.parse import quote, urlsplit

from onhand.errors import ToolDefinitionError, ToolError
from onhand.messages import Message
from onhand.tools.hints import Conversation
from onhand.tools.web import within_time

SCRAPED = ("yahoo", "duckduckgo", "startpage", "wikipedia")
PROVIDERS = (*SCRAPED, "brave-api", "searxng")
DEFAULT_PROVIDER = "yahoo"
NO_PROVIDER = ""
"""Gives a tool that sends nothing, and asks for a provider to be chosen."""
_LONGEST_QUERY = 400
_RESULTS = 5
_IN_A_LINK = "%/:=&?~#+!$,;@*"
_LINK = re.compile(r"^\d+\. \[.*\]\((\S+)\)$", re.MULTILINE)


def web_searcher(
    provider: str = DEFAULT_PROVIDER,
    *,
    url: str | None = None,
    api_key: str | None = None,
    api_key_env: str = "BRAVE_API_KEY",
) -> Callable[..., str]:
    """A `web_search` tool for a provider. `url` is a SearXNG instance's address, and the key is for `brave-api`."""
    if provider not in (*PROVIDERS, NO_PROVIDER):
        raise ToolDefinitionError(f"There is no search provider {provider!r}. They are: {', '.join(PROVIDERS)}.")
    if provider == "searxng" and not re.match(r"https?://[^\s/]+\S*$", url or ""):
        raise ToolDefinitionError("SearXNG needs the http(s) address of an instance.")

    def web_search(query: str, conversation: Conversation = ()) -> str:
        """Search the web for current information.

        Args:
            query: What to search for
        """
        from onhand.tools.web import providers

        if provider == NO_PROVIDER:
            raise ToolError(
                "Nothing was sent: no search provider is chosen, or the one that was is no longer offered. Choose a "
                f"provider in the settings, or with `onhand settings search_provider=NAME`: {', '.join(PROVIDERS)}."
            )
        typed = next((message.typed for message in reversed(conversation) if message.role == "user"), "")
        query = " ".join((query.strip() or typed).split())[:_LONGEST_QUERY]
        if not query:
            raise ToolError("The query is empty.")
        if provider == "brave-api":
            search = providers.through_brave_api(query, api_key, api_key_env)
        elif provider == "searxng":
            search = providers.through_searxng(query, url or "")
        else:
            search = providers.through_ddgs(provider, query)
        hits = [hit for hit in within_time(search, provider) if re.match("https?://", hit.url)][:_RESULTS]
        entries = (
            f"{number}. [{_plain(title or link, 150)}]({quote(link, safe=_IN_A_LINK)})\n   {_plain(snippet, 300)}"
            for number, (title, link, snippet) in enumerate(hits, 1)
        )
        return "\n\n".join(entry.rstrip() for entry in entries) or "No results found."

    return web_search


def destination(provider: str, url: str | None = None) -> str:
    """Where queries go, in words for the user."""
    if provider == NO_PROVIDER:
        return "no one until you choose a search provider"
    if provider == "searxng":
        return urlsplit(url or "").netloc
    return provider.replace("-api", "'s API").capitalize()


def found_links(conversation: Sequence[Message]) -> Iterator[str]:
    """The addresses of the search results in a conversation."""
    searches = {call.id for message in conversation for call in message.tool_calls if call.name == "web_search"}
    for message in conversation:
        if message.role == "tool" and message.tool_call_id in searches:
            yield from _LINK.findall(message.content)


def _plain(text: str, longest: int) -> str:
    """On one line and with no Markdown of its own, so that a page cannot pose as another result."""
    line = " ".join(text.split())
    return re.sub(r"[\\\[\]<]", r"\\\g<0>", line[:longest] + "…" * (len(line) > longest))


web_search = web_searcher()
