"""Web sites on loopback, and a way to reach them under public-looking names."""

import httpx2
from starlette.requests import Request
from starlette.responses import Response

from onhand.builtins import url_reader

PUBLIC = "93.184.215.14"  # never contacted: `Diverted` sends everything to loopback


class Site:
    """Serves `pages[path]`, and keeps the requests."""

    def __init__(self):
        self.pages, self.requests = {}, []

    async def __call__(self, scope, receive, send):
        self.requests.append(Request(scope))
        await self.pages.get(scope["path"], Response(status_code=404))(scope, receive, send)

    def reader(self, names=None, **options):
        self.transport = Diverted(self.port)
        return url_reader(resolver=lambda name: (names or {}).get(name, [PUBLIC]), transport=self.transport, **options)


class Diverted(httpx2.AsyncHTTPTransport):
    """Notes where each request was to go."""

    def __init__(self, port):
        super().__init__()
        self.port, self.aimed_at = port, []

    async def handle_async_request(self, request):
        self.aimed_at.append((request.url.host, request.headers["Host"], request.extensions["sni_hostname"]))
        request.url = request.url.copy_with(scheme="http", host="127.0.0.1", port=self.port)
        return await super().handle_async_request(request)


def article(text, head=""):
    menu = '<nav><a href="/">Home</a> <a href="/shop">Subscribe now</a></nav>'
    return f"<html><head>{head}<title>News</title></head><body>{menu}<article><p>{text}</p></article></body></html>"
