"""List, open, change, export and delete conversations."""

from dataclasses import asdict
from typing import Any

from onhand.assistant import export
from onhand.assistant.attachments import Attachments
from onhand.server.chat.routes.endpoint import Endpoint, Input, Query
from onhand.server.chat.runs import Runs
from onhand.server.chat.views import views
from onhand.store import conversations

_PAGE_OF_RECORDS = 60
_PAGE_OF_CONVERSATIONS = 100


class _Change(Input):
    title: str | None = None
    tools: bool | None = None


class ConversationRoutes:
    def __init__(self, runs: Runs) -> None:
        self._runs = runs

    def endpoints(self) -> list[Endpoint]:
        return [
            Endpoint("GET", "conversations", self._search),
            Endpoint("GET", "conversations/{id}", self._open),
            Endpoint("PATCH", "conversations/{id}", self._change, _Change),
            Endpoint("DELETE", "conversations/{id}", self._delete),
            Endpoint("GET", "conversations/{id}/export", self._export),
        ]

    def _search(self, query: Query, _: Input) -> Any:
        found = conversations.search(query.q, _PAGE_OF_CONVERSATIONS + 1, query.offset)
        return {
            "conversations": list(map(asdict, found[:_PAGE_OF_CONVERSATIONS])),
            "more": len(found) > _PAGE_OF_CONVERSATIONS,
        }

    def _open(self, query: Query, _: Input) -> Any:
        run = self._runs.running(query.id)  # asked first, so that an answer ending now is not missed
        records = conversations.records(query.id, _PAGE_OF_RECORDS, query.before)
        return asdict(conversations.get(query.id)) | {
            "records": list(views(records)),
            "files": Attachments(query.id).names,
            "more": len(records) == _PAGE_OF_RECORDS,
            "progress": run.progress() if run else None,
        }

    def _change(self, query: Query, change: _Change) -> Any:
        if change.title is not None:
            conversations.rename(query.id, change.title)
        if change.tools is not None:
            conversations.set_tools(query.id, change.tools)
        return asdict(conversations.get(query.id))

    def _delete(self, query: Query, _: Input) -> None:
        self._runs.stop(query.id)
        conversations.delete(query.id)
        Attachments(query.id).clear()
        self._runs.forget(query.id)

    def _export(self, query: Query, _: Input) -> Any:
        if query.format == "json":
            return {"text": export.as_json(query.id)}
        is_running = self._runs.running(query.id) is not None
        return {"text": export.as_markdown(query.id, running=is_running)}
