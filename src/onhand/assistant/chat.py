"""A stored conversation with the assistant, for the browser and the terminal alike."""

import threading
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from typing import Literal

from onhand.agent import Agent
from onhand.agent.options import Policy
from onhand.assistant.attachments import Attachments, check_readable
from onhand.assistant.endings import ENDINGS
from onhand.assistant.recording import Recorder
from onhand.assistant.workbench import Entry, Workbench
from onhand.errors import OnhandError, RequestError
from onhand.events import Event
from onhand.messages import Message, ToolCall
from onhand.models.base import Model, endpoint_of
from onhand.store import conversations, settings
from onhand.store.conversations import Record
from onhand.tools.results import for_model
from onhand.tools.runner import Verdict
from onhand.tools.tool import Tool

Decision = Literal["once", "always", "deny"]
Ask = Callable[[ToolCall, str], Decision]
"""Puts a call to the user, with any caution. "Always" may be offered only where there is none."""

LONGEST_MESSAGE = 500_000
_LONGEST_REPLY = 8192
_TOOL_SECONDS = 30


class ConsentNeededError(RequestError):
    pass


def caution_for(tool: Tool, call: ToolCall, model: Model, conversation: Sequence[Message]) -> str:
    """Why this call must be approved by itself, however far its tool is trusted. Empty if it need not be."""
    if tool.options.is_private and endpoint_of(model):
        return private_caution(model)
    if tool.could_leak(call.arguments, conversation):
        return "This address did not come from you or a search result. Opening it could send your data there."
    return ""


def private_caution(model: Model) -> str:
    return f"The passages that it finds in your documents would be sent to {endpoint_of(model)}."


def why_no_tools(model: Model) -> str:
    is_base = getattr(model, "tool_support", "") == "none"
    return "This is a base model with no chat template, so it cannot call tools." if is_base else ""


def notices_of(record: Record) -> list[str]:
    """What the user is told beside a reply, such as that it was cut off."""
    notices = list(record.details.get("notices", ()))
    ending = record.details.get("ending")
    if ending in ENDINGS:
        notices.append(ENDINGS[ending])
    return notices


class Answer:
    """Stores a question when it is made. `events` then answers it."""

    def __init__(
        self,
        model: Model,
        workbench: Workbench,
        conversation: int | None,
        text: str,
        *,
        tools: bool = True,
        replacing: int | None = None,
        last_seen: int = 0,
        consent: str = "",
        files: Mapping[str, bytes] = {},
    ) -> None:
        """
        Args:
            tools: Whether the user sees tools as on. They are used only if the stored conversation agrees.
            replacing: A question to drop, with all that follows it.
            last_seen: The latest record that the user has been shown. No later one is ever dropped.
            consent: The remote endpoint, if any, to which the user has agreed to send earlier messages and files.
            files: To attach to the conversation, by name.
        """
        if not text.strip() or len(text) > LONGEST_MESSAGE:
            raise RequestError(f"A message must have from 1 to {LONGEST_MESSAGE:,} characters.")
        endpoint = endpoint_of(model)
        for name, content in files.items():
            check_readable(name, content)
        if files and endpoint not in ("", consent):
            raise ConsentNeededError(f"Text from the attached files would be sent to {endpoint}.")
        self.tools_on = tools
        if conversation is not None:
            stored = conversations.get(conversation)
            if endpoint not in ("", stored.sent_to, consent):
                raise ConsentNeededError(f"Everything in this conversation so far would be sent to {endpoint}.")
            self.tools_on = tools and stored.tools
        self._model = model
        self._workbench = workbench
        self._tools = self.tools_on and not why_no_tools(model)
        self.conversation, self.question = conversations.add_question(
            conversation, text, tools, endpoint, replacing, last_seen
        )
        self.attachments = Attachments(self.conversation)
        if conversation is None:
            self.attachments.clear()  # a database that was deleted may have had a conversation of this number
        for name, content in files.items():
            self.attachments.add(name, content)
        self.cancel = threading.Event()
        self.recorder = Recorder(
            self.conversation, lambda result: for_model(result, lambda text: model.clip(text, Policy.max_result_tokens))
        )

    def events(self, ask: Ask) -> Generator[Event, None, None]:
        try:
            with closing(self._stream(ask)) as events:
                for event in events:
                    self.recorder.add(event)
                    yield event
        except BaseException as error:
            failed = isinstance(error, Exception)
            with suppress(OnhandError):  # storing may be the very thing that failed
                self.recorder.end("error" if failed else "cancelled", str(error) if failed else "")
            raise

    def _stream(self, ask: Ask) -> Generator[Event, None, None]:
        chosen = settings.preferences()
        # Nobody is at hand to interrupt a tool that hangs, so each has a limit.
        tools = [
            replace(it, options=replace(it.options, timeout=it.options.timeout or _TOOL_SECONDS))
            for it in (self._workbench.enabled() if self._tools else ())
        ]
        entries = self._workbench.entries()  # as they are now, since a server that is added may rename a tool
        agent = Agent(self._model, tools, chosen.system, lambda call: self._approve(call, entries[call.name], ask))
        return agent.stream(
            self.question.message.content,
            attachment=self.attachments.text_for(self.question.message.content),
            history=history_of(self.conversation, self.question.id),
            temperature=chosen.chosen_temperature,
            guards=chosen.guards,
            max_rounds=chosen.max_rounds,
            max_tool_calls=chosen.max_tool_calls,
            max_tokens=_LONGEST_REPLY,
            cancel=self.cancel,
        )

    def _approve(self, call: ToolCall, entry: Entry, ask: Ask) -> Verdict:
        trust = entry.switches.trusted
        caution = caution_for(entry.tool, call, self._model, history_of(self.conversation))
        if trust.is_on(settings.read()) and not caution:  # since this turn began
            return True
        decision = ask(call, caution)
        if decision == "always" and not caution:
            settings.write({trust.key: True})
        return decision != "deny"


def warm(model: Model, workbench: Workbench, conversation: int | None, text: str, tools: bool) -> None:
    """Let a local model read ahead while the user types. A remote one is sent nothing."""
    offered = workbench.enabled() if tools and not why_no_tools(model) else ()
    history = history_of(conversation) if conversation else ()
    chosen = settings.preferences()
    Agent(model, offered, chosen.system).warm(text, history=history, max_tokens=_LONGEST_REPLY, guards=chosen.guards)


def history_of(conversation: int, before: int | None = None) -> list[Message]:
    messages = (record.message for record in conversations.records(conversation, before=before))
    return [it for it in messages if it.role != "assistant" or it.content or it.tool_calls]
