"""Get a public page, connecting only to addresses that were checked."""

import asyncio
import zlib
from dataclasses import dataclass

import httpx2

from onhand.errors import ToolError
from onhand.tools.web.addresses import Resolver, public_addresses
from onhand.workers import on_thread

MOST_BYTES = 2 << 20
_MOST_REDIRECTS = 5
_TEXT_TYPES = ("text/", "json", "xml", "javascript", "yaml")
_HEADERS = {
    "User-Agent": "Mozilla/5.0 (compatible; onhand)",
    "Accept": "text/html,text/plain,application/json,*/*;q=0.5",
    "Accept-Encoding": "gzip",
}


@dataclass(frozen=True)
class Page:
    content_type: str
    body: bytes
    cut: bool


async def fetch(address: str, resolve: Resolver, transport: httpx2.AsyncBaseTransport | None) -> Page:
    try:
        url = httpx2.URL(address if "://" in address else f"https://{address}")
        for _ in range(_MOST_REDIRECTS + 1):
            if url.scheme not in ("http", "https") or not url.raw_host or url.userinfo:
                raise ToolError("Only http and https addresses, with no user name or password, can be read.")
            outcome = await _get(url, resolve, transport)
            if isinstance(outcome, Page):
                return outcome
            url = url.join(outcome)
    except (httpx2.InvalidURL, ValueError) as error:
        raise ToolError(f"That is not a valid address: {error}") from None
    except (httpx2.RequestError, zlib.error) as error:
        raise ToolError(f"Could not read {url.host}: {str(error) or type(error).__name__}") from None
    raise ToolError(f"The page redirects more than {_MOST_REDIRECTS} times.")


async def _get(url: httpx2.URL, resolve: Resolver, transport: httpx2.AsyncBaseTransport | None) -> Page | str:
    """The page, or where it redirects to."""
    name = url.raw_host.decode()
    addresses = await asyncio.wrap_future(on_thread(lambda: public_addresses(name, resolve)))
    # No proxy, which would resolve the name again; and a new client, so that no cookie or connection carries over.
    timeout = httpx2.Timeout(None, connect=4)
    async with httpx2.AsyncClient(transport=transport, trust_env=False, timeout=timeout) as client:
        options = {"headers": _HEADERS | {"Host": url.netloc.decode()}, "extensions": {"sni_hostname": name}}
        for address in addresses:
            try:
                async with client.stream("GET", url.copy_with(host=address), **options) as response:  # type: ignore[arg-type]
                    return response.headers["Location"] if response.has_redirect_location else await _read(response)
            except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
                failure = error
    raise failure


async def _read(response: httpx2.Response) -> Page:
    if not response.is_success:
        raise ToolError(f"The site answered with HTTP {response.status_code}.")
    content_type = response.headers.get("Content-Type", "").lower()
    kind = content_type.partition(";")[0].strip()
    if kind and (not any(it in kind for it in _TEXT_TYPES) or "officedocument" in kind):
        raise ToolError(f"This is a file of type {kind[:60]}, and only text can be read.")
    encoding = response.headers.get("Content-Encoding", "identity").lower()
    if encoding not in ("identity", "gzip", "deflate"):
        raise ToolError("The page is compressed in a way that was not asked for.")
    # Inflated here and not by the client, which would inflate a whole chunk however large it became.
    inflate = zlib.decompressobj(zlib.MAX_WBITS | 32)
    body, received = bytearray(), 0
    async for chunk in response.aiter_raw():
        received += len(chunk)
        body += chunk if encoding == "identity" else inflate.decompress(chunk, MOST_BYTES + 1 - len(body))
        if max(received, len(body)) > MOST_BYTES:
            return Page(content_type, bytes(body[:MOST_BYTES]), cut=True)
    return Page(content_type, bytes(body), cut=False)
