"""Serve the page's own files. They hold no data, so they need no token."""

from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

_WEB = Path(__file__).parent / "web"
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Cache-Control": "no-cache",
}


def page_routes() -> list[Route]:
    return [_route(file) for file in _WEB.iterdir() if file.suffix in _TYPES]


def _route(file: Path) -> Route:
    def respond(_: Request) -> Response:
        return FileResponse(file, headers=_HEADERS, media_type=_TYPES[file.suffix])

    return Route("/" if file.name == "index.html" else f"/web/{file.name}", respond)
