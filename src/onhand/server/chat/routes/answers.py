"""Ask a question, follow its answer, approve its calls and stop it."""

import threading
from typing import Any

from pydantic import Base64Bytes, Field
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from onhand.assistant.chat import Answer, Decision, warm
from onhand.assistant.workbench import Workbench
from onhand.models.base import endpoint_of
from onhand.server.chat.picker import Picker
from onhand.server.chat.routes.endpoint import Endpoint, Input, Query
from onhand.server.chat.runs import Run, Runs
from onhand.server.errors import ApiError
from onhand.server.streams import send_events
from onhand.store import conversations

_MOST_FILES = 20


class _File(Input):
    name: str
    content: Base64Bytes


class _Question(Input):
    conversation: int | None = Field(None, ge=1, lt=2**62)
    text: str
    tools: bool = True
    replacing: int | None = Field(None, ge=1, lt=2**62)
    last_seen: int = Field(0, ge=0, lt=2**62)
    destination: str = ""
    """The remote endpoint that the user meant the message for. Empty means this device."""
    consent: str = ""
    files: list[_File] = Field(default_factory=list, max_length=_MOST_FILES)


class _Decided(Input):
    call_id: str
    decision: Decision


class _Frames(Response):
    def __init__(self, run: Run) -> None:
        self._run = run

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send_events(send, self._run.frames())


class AnswerRoutes:
    def __init__(self, runs: Runs, picker: Picker, workbench: Workbench) -> None:
        self._runs = runs
        self._picker = picker
        self._workbench = workbench
        self._starting = threading.Lock()

    def endpoints(self) -> list[Endpoint]:
        return [
            Endpoint("POST", "questions", self._ask, _Question),
            Endpoint("POST", "typing", self._typing, _Question),
            Endpoint("GET", "conversations/{id}/answer", self._follow),
            Endpoint("POST", "conversations/{id}/stop", self._stop),
            Endpoint("POST", "conversations/{id}/decision", self._decide, _Decided),
        ]

    def _ask(self, _: Query, question: _Question) -> Any:
        with self._starting:
            model = self._picker.model  # read once, so that the model that is checked is the one that answers
            if endpoint_of(model) != question.destination:
                raise ApiError(409, "The model has changed, so the message was not sent.", code="other_destination")
            if question.conversation and self._runs.running(question.conversation):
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
                files={file.name: file.content for file in question.files},
            )
            self._runs.start(answer)
        previous = conversations.records(answer.conversation, last=1, before=answer.question.id)
        return {
            "conversation": answer.conversation,
            "title": conversations.get(answer.conversation).title,
            "question": answer.question.id,
            "files": answer.attachments.names,
            "tools": answer.tools_on,
            "missed_messages": any(record.id > question.last_seen for record in previous),
        }

    def _typing(self, _: Query, question: _Question) -> Any:
        """Gives the model in use, so that the page names the true destination while a message is being written."""
        if self._runs.is_idle():
            warm(self._picker.model, self._workbench, question.conversation, question.text, question.tools)
        return self._picker.state()

    def _follow(self, query: Query, _: Input) -> Response:
        run = self._runs.latest(query.id)
        if run is None:
            raise ApiError(404, "The answer was interrupted.")
        return _Frames(run)

    def _stop(self, query: Query, _: Input) -> None:
        self._runs.stop(query.id)

    def _decide(self, query: Query, decided: _Decided) -> None:
        run = self._runs.running(query.id)
        if not run or not run.decide(decided.call_id, decided.decision):
            raise ApiError(409, "That call is no longer waiting for approval.")
