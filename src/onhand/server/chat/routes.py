"""What the page can ask for. Everything under /app needs the user's token."""

import json
import secrets
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, Field, RootModel, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from onhand.assistant import export
from onhand.assistant.chat import Answer, ConsentNeededError, Decision, endpoint_of, warm
from onhand.assistant.workbench import Workbench
from onhand.errors import OnhandError
from onhand.inputs import first_problem
from onhand.models.base import Model
from onhand.server.access import has_secret
from onhand.server.chat.picker import Picker
from onhand.server.chat.runs import Run
from onhand.server.chat.views import views
from onhand.server.errors import ApiError, json_response
from onhand.server.streams import send_events
from onhand.store import conversations, settings
from onhand.tools.builtin.search import PROVIDERS

Body = TypeVar("Body", bound=BaseModel)

_WEB = Path(__file__).parent / "web"
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Cache-Control": "no-cache",
}
_PAGE_OF_RECORDS = 60
_PAGE_OF_CONVERSATIONS = 100
_FINISHED_RUNS_KEPT = 16


def user_token() -> str:
    """Kept in the database, which other accounts cannot read. If it cannot be kept, it lasts for this run."""
    token = settings.read().get("token")
    if not token:
        token = secrets.token_urlsafe(24)
        with suppress(OnhandError):
            settings.write({"token": token})
    return str(token)


class _Input(BaseModel, defer_build=True):
    pass


class _Question(_Input):
    conversation: int | None = Field(None, ge=1, lt=2**62)
    text: str
    tools: bool = True
    replacing: int | None = Field(None, ge=1, lt=2**62)
    last_seen: int = Field(0, ge=0, lt=2**62)
    destination: str = ""
    """The remote endpoint that the user meant the message for. Empty means this device."""
    consent: str = ""


class _Change(_Input):
    title: str | None = None
    tools: bool | None = None


class _Decided(_Input):
    call_id: str
    decision: Decision


class _ToolChange(_Input):
    name: str
    enabled: bool | None = None
    trusted: bool | None = None


class _Pick(_Input):
    name: str = Field(min_length=1)
    base_url: str = ""
    api_key_env: str = ""


class _Query(_Input):
    id: int = Field(1, ge=1, lt=2**62)
    before: int | None = Field(None, ge=1, lt=2**62)
    offset: int = Field(0, ge=0, lt=2**31)
    q: str = ""
    format: Literal["md", "json"] = "md"


class _Frames(Response):
    def __init__(self, run: Run) -> None:
        self._run = run

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send_events(send, self._run.frames())


class ChatApp:
    def __init__(self, model: Model, workbench: Workbench, token: str) -> None:
        self._picker, self._workbench, self._token = Picker(model), workbench, token
        self._runs: dict[int, Run] = {}
        self._starting = threading.Lock()

    def close(self) -> None:
        """Stop the answers in progress, and store them as far as they got."""
        for run in list(self._runs.values()):
            run.stop()

    def routes(self) -> list[Route]:
        table: list[tuple[str, str, Callable[..., Any], type[BaseModel]]] = [
            ("GET", "conversations", self._search, _Query),
            ("GET", "conversations/{id}", self._open, _Query),
            ("PATCH", "conversations/{id}", self._change, _Change),
            ("DELETE", "conversations/{id}", self._delete, _Query),
            ("GET", "conversations/{id}/export", self._export, _Query),
            ("GET", "conversations/{id}/answer", self._follow, _Query),
            ("POST", "conversations/{id}/stop", self._stop, _Query),
            ("POST", "conversations/{id}/decision", self._decide, _Decided),
            ("POST", "questions", self._ask, _Question),
            ("POST", "typing", self._typing, _Question),
            ("GET", "settings", self._settings, _Query),
            ("PATCH", "settings", self._change_settings, RootModel[dict[str, Any]]),
            ("PATCH", "tools", self._change_tool, _ToolChange),
            ("GET", "model", lambda *_: self._picker.state(), _Query),
            ("PUT", "model", self._switch, _Pick),
            ("GET", "models", lambda *_: self._picker.choices(), _Query),
        ]
        files = {"/" if it.name == "index.html" else f"/web/{it.name}": it for it in _WEB.iterdir()}
        return [
            *(Route(path, _file_endpoint(file)) for path, file in files.items() if file.suffix in _TYPES),
            *(
                Route(f"/app/{path}", self._endpoint(work, body), methods=[method])
                for method, path, work, body in table
            ),
        ]

    def _endpoint(
        self, work: Callable[[_Query, Body], Any], body: type[Body]
    ) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            if not has_secret(request.headers.get("Authorization", ""), f"Bearer {self._token}"):
                raise ApiError(401, "Open the link that `onhand serve` printed.", code="token_needed")
            try:
                query = _Query.model_validate({**request.query_params, **request.path_params})
                given = body.model_validate(json.loads(await request.body() or "{}"))
            except ValidationError as error:
                raise ApiError(400, f"Invalid {first_problem(error)}") from error
            except (ValueError, RecursionError) as error:
                raise ApiError(400, "The body is not valid JSON.") from error
            try:
                outcome = await run_in_threadpool(work, query, given)
            except conversations.NotFoundError as error:
                raise ApiError(404, str(error), code="not_found") from error
            except conversations.OutdatedError as error:
                raise ApiError(409, str(error), code="outdated") from error
            except ConsentNeededError as error:
                raise ApiError(409, str(error), code="consent_needed") from error
            return (
                outcome
                if isinstance(outcome, Response)
                else json_response(outcome, headers={"Cache-Control": "no-store"})
            )

        return endpoint

    def _search(self, query: _Query, _: object) -> Any:
        found = conversations.search(query.q, _PAGE_OF_CONVERSATIONS + 1, query.offset)
        return {
            "conversations": list(map(asdict, found[:_PAGE_OF_CONVERSATIONS])),
            "more": len(found) > _PAGE_OF_CONVERSATIONS,
        }

    def _open(self, query: _Query, _: object) -> Any:
        running = self._running(query.id) is not None  # asked first, so that an answer ending now is not missed
        records = conversations.records(query.id, _PAGE_OF_RECORDS, query.before)
        more = len(records) == _PAGE_OF_RECORDS
        return asdict(conversations.get(query.id)) | {"records": list(views(records)), "more": more, "running": running}

    def _change(self, query: _Query, change: _Change) -> Any:
        if change.title is not None:
            conversations.rename(query.id, change.title)
        if change.tools is not None:
            conversations.set_tools(query.id, change.tools)
        return asdict(conversations.get(query.id))

    def _delete(self, query: _Query, _: object) -> None:
        self._stop(query, None)
        conversations.delete(query.id)
        self._runs.pop(query.id, None)

    def _export(self, query: _Query, _: object) -> Any:
        if query.format == "json":
            return {"text": export.as_json(query.id)}
        return {"text": export.as_markdown(query.id, running=self._running(query.id) is not None)}

    def _ask(self, _: _Query, question: _Question) -> Any:
        with self._starting:
            model = self._picker.model  # read once, so that the model that is checked is the one that answers
            if endpoint_of(model) != question.destination:
                raise ApiError(409, "The model has changed, so the message was not sent.", code="other_destination")
            if question.conversation and self._running(question.conversation):
                raise ApiError(409, "This conversation is still being answered.", code="outdated")
            answer = Answer(
                model,
                self._workbench,
                question.conversation,
                question.text,
                tools=question.tools,
                replacing=question.replacing,
                last_seen=question.last_seen,
                consent=question.consent,
            )
            self._start(answer)
        previous = conversations.records(answer.conversation, last=1, before=answer.question.id)
        return {
            "conversation": answer.conversation,
            "question": answer.question.id,
            "tools": answer.tools_on,
            "missed_messages": any(record.id > question.last_seen for record in previous),
        }

    def _start(self, answer: Answer) -> None:
        """Other threads read `_runs`, so it is replaced and not changed."""
        runs = dict(self._runs)
        runs.pop(answer.conversation, None)
        finished = [id for id, run in runs.items() if run.ended.is_set()]
        for id in finished[:-_FINISHED_RUNS_KEPT]:
            del runs[id]
        runs[answer.conversation] = Run(answer)
        self._runs = runs

    def _typing(self, _: _Query, question: _Question) -> Any:
        """Gives the model in use, so that the page names the true destination while a message is being written."""
        if all(run.ended.is_set() for run in self._runs.values()):
            warm(self._picker.model, self._workbench, question.conversation, question.text, question.tools)
        return self._picker.state()

    def _running(self, id: int) -> Run | None:
        run = self._runs.get(id)
        return run if run and not run.ended.is_set() else None

    def _follow(self, query: _Query, _: object) -> Response:
        if query.id not in self._runs:
            raise ApiError(404, "The answer was interrupted.")
        return _Frames(self._runs[query.id])

    def _stop(self, query: _Query, _: object) -> None:
        if run := self._running(query.id):
            run.stop()

    def _decide(self, query: _Query, decided: _Decided) -> None:
        run = self._running(query.id)
        if not run or not run.decide(decided.call_id, decided.decision):
            raise ApiError(409, "That call is no longer waiting for approval.")

    def _settings(self, *_: object) -> Any:
        tools = [
            {"name": name, "description": it.tool.definition.description, "source": it.source, "sends": it.sends}
            | {"enabled": it.enabled, "trusted": it.trusted, "asks": it.needs_approval}
            for name, it in self._workbench.entries().items()
        ]
        extras = {"tools": tools, "providers": PROVIDERS, "problems": self._workbench.problems}
        return {"preferences": asdict(settings.preferences()), **extras}

    def _change_settings(self, _: _Query, changes: RootModel[dict[str, Any]]) -> Any:
        settings.update_preferences(changes.root)
        return self._settings()

    def _change_tool(self, _: _Query, change: _ToolChange) -> Any:
        if change.enabled is not None:
            self._workbench.set_enabled(change.name, change.enabled)
        if change.trusted is not None:
            self._workbench.set_trusted(change.name, change.trusted)
        return self._settings()

    def _switch(self, _: _Query, pick: _Pick) -> Any:
        self._picker.switch(pick.name.strip(), pick.base_url.strip(), pick.api_key_env.strip())
        return self._picker.state()


def _file_endpoint(file: Path) -> Callable[[Request], Response]:
    return lambda _: FileResponse(file, headers=_PAGE_HEADERS, media_type=_TYPES[file.suffix])
