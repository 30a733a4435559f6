"""Put the page and its routes together."""

import secrets
from contextlib import suppress

from starlette.routing import Route

from onhand.assistant.workbench import Workbench
from onhand.errors import OnhandError
from onhand.models.base import Model
from onhand.server.chat.page import page_routes
from onhand.server.chat.picker import Picker
from onhand.server.chat.routes.answers import AnswerRoutes
from onhand.server.chat.routes.conversations import ConversationRoutes
from onhand.server.chat.routes.documents import DocumentRoutes
from onhand.server.chat.routes.models import ModelRoutes
from onhand.server.chat.routes.settings import SettingsRoutes
from onhand.server.chat.runs import Runs
from onhand.store import settings


def user_token() -> str:
    """Kept in the database, which other accounts cannot read. If it cannot be kept, it lasts for this run."""
    token = settings.read().get("token")
    if not token:
        token = secrets.token_urlsafe(24)
        with suppress(OnhandError):
            settings.write({"token": token})
    return str(token)


class ChatApp:
    def __init__(self, model: Model, workbench: Workbench, token: str, fallback: str = "") -> None:
        """`fallback` says why `model` is not the one that the user picked, if it is not."""
        self._token = token
        self._picker = Picker(model, fallback)
        self._runs = Runs()
        self._endpoints = [
            *ConversationRoutes(self._runs).endpoints(),
            *AnswerRoutes(self._runs, self._picker, workbench).endpoints(),
            *SettingsRoutes(workbench).endpoints(),
            *DocumentRoutes().endpoints(),
            *ModelRoutes(self._picker).endpoints(),
        ]

    def close(self) -> None:
        """Stop any download and the answers in progress, which are stored as far as they got."""
        self._picker.cancel()
        self._runs.stop_all()

    def routes(self) -> list[Route]:
        return [*page_routes(), *(endpoint.route(self._token) for endpoint in self._endpoints)]
