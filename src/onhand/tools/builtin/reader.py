"""Read a public web page. The site sees the address that is asked for, and this device's IP address."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from onhand.errors import ToolError
from onhand.messages import Message
from onhand.tools.builtin.search import found_links
from onhand.tools.tool import Options, with_options
from onhand.tools.web import within_time
from onhand.tools.web.addresses import Resolver, system_resolver

if TYPE_CHECKING:
    import httpx2

    from onhand.tools.web.fetch import Page

_CUT = "\n[cut: the page goes on]"


def url_reader(
    max_characters: int = 4000,
    *,
    resolver: Resolver = system_resolver,
    transport: httpx2.AsyncBaseTransport | None = None,
) -> Callable[[str], str]:
    """A `read_url` tool. Whatever the resolver gives is checked, and the transport gets only checked addresses."""

    async def read(url: str) -> str:
        import asyncio

        from onhand.tools.web.fetch import fetch
        from onhand.workers import on_thread

        page = await fetch(url.strip(), resolver, transport)
        text: str = await asyncio.wrap_future(on_thread(lambda: _readable(page)))
        return text[: max(max_characters - len(_CUT), 0)] + _CUT if page.cut or len(text) > max_characters else text

    def read_url(url: str) -> str:
        """Fetch a web page and return its text.

        Args:
            url: The page's address
        """
        return within_time(read(url), "The site")

    return with_options(read_url, Options(could_leak=_is_unheard_of))


def _readable(page: Page) -> str:
    import trafilatura
    from w3lib.encoding import html_to_unicode

    text = html_to_unicode(page.content_type, page.body)[1]
    if "\0" in text[:4096] or text.startswith("%PDF-"):
        raise ToolError("This is a binary file, and only text can be read.")
    if "html" in page.content_type or (not page.content_type and text.lstrip().startswith("<")):
        text = trafilatura.extract(text, fast=True, include_comments=False, prune_xpath="//nav") or ""
    if not text.strip():
        raise ToolError("No readable text was found on the page. It may need JavaScript to show any.")
    return text


def _is_unheard_of(arguments: dict[str, Any], conversation: Sequence[Message]) -> bool:
    """An address that the model made up, or took from a page, could carry the conversation to someone else."""
    known = set(found_links(conversation))
    for message in conversation:
        for word in re.findall(r'[^\s<>"`]+', message.typed) if message.role in ("user", "system") else ():
            word = word[start.start() :] if (start := re.search("https?://", word)) else word.lstrip("(['“‘")
            ending = len(word) - len(word.rstrip(".,;:!?)]'”’。，？！"))
            for address in (word[: len(word) - cut] for cut in range(min(ending, 4) + 1)):
                known |= {address, f"https://{address}", f"http://{address}"}
    return _without_root(arguments["url"].strip()) not in map(_without_root, known)


def _without_root(address: str) -> str:
    return address.removesuffix("/") if address.count("/") == 3 else address


read_url = url_reader()
