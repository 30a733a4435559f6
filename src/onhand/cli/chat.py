"""`onhand chat`: the app's conversations, in the terminal."""

import importlib
import sys
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Annotated

import typer

from onhand.assistant.chat import (
    Answer,
    ConsentNeededError,
    Decision,
    notices_of,
    warm,
    why_no_tools,
)
from onhand.assistant.endings import ENDINGS, ending_of
from onhand.assistant.workbench import Workbench
from onhand.cli.choosing import (
    Backend,
    BaseUrl,
    ContextSize,
    KeyVariable,
    McpFiles,
    ModelName,
    ToolFiles,
    chosen_chat_model,
    chosen_tools,
)
from onhand.cli.showing import show
from onhand.cli.terminal import ask_user, note, say, say_table
from onhand.cli.tools import show_tools
from onhand.errors import OnhandError
from onhand.messages import ToolCall
from onhand.models.base import Model, endpoint_of
from onhand.store import conversations
from onhand.store.conversations import Record

_RECORDS_SHOWN = 40
_HELP = """\
/new              Start a new conversation
/history [TEXT]   List conversations, or search them
/open NUMBER      Go on with one
/retry            Answer the last message again
/tools            List the tools
/tools on|off     Turn tools on or off for this conversation
/tools NAME       Enable or disable one tool everywhere
/quit             Leave. Ctrl-D does too, and Ctrl-C stops an answer"""


def chat(
    model: ModelName = None,
    tools: ToolFiles = None,
    mcp: McpFiles = None,
    resume: Annotated[bool, typer.Option("--continue", "-c", help="Go on with the latest conversation.")] = False,
    context_size: ContextSize = None,
    backend: Backend = None,
    base_url: BaseUrl = None,
    api_key_env: KeyVariable = None,
) -> None:
    """Chat in the terminal."""
    with suppress(ImportError):
        importlib.import_module("readline")  # gives `input` editing and the arrow keys
    chat_model, _ = chosen_chat_model(model, base_url, api_key_env, context_size, backend)
    session = _Session(chat_model, chosen_tools(tools, mcp))
    note(f"{session.model.name}, on {endpoint_of(session.model) or 'this device'}. /help lists the commands.")
    for latest in conversations.search(limit=1) if resume else ():
        session.open(str(latest.id))
    while True:
        try:
            warm(session.model, session.workbench, session.conversation, "", session.tools_on)
            line = input("\n> " if sys.stdin.isatty() else "").strip()
            if line in ("/quit", "/exit"):
                return
            session.handle(line)
        except EOFError:
            return
        except KeyboardInterrupt:
            note("\n[Stopped. Ctrl-D leaves.]")
        except OnhandError as error:
            note(f"Error: {error}")


def _ask(call: ToolCall, caution: str) -> Decision:
    if caution:
        answer = ask_user(f"{caution} Run {call}? [y]es once, [N]o: ")
    else:
        answer = ask_user(f"Run {call}? [y]es once, [a]lways, [N]o: ")
        if answer in ("a", "always"):
            return "always"
    return "once" if answer in ("y", "yes") else "deny"


def _show_record(record: Record) -> None:
    message = record.message
    if message.content:
        opening = {"user": "\n> ", "tool": "← "}.get(message.role, "")
        say(opening + message.content)
    for call in message.tool_calls:
        say(f"→ {call}")
    for notice in notices_of(record):
        say(f"[{notice}]")


@dataclass
class _Session:
    model: Model
    workbench: Workbench
    conversation: int | None = None
    tools_on: bool = True
    last_seen: int = 0
    """The id of the conversation's latest record that this terminal has shown."""

    def handle(self, line: str) -> None:
        word, _, rest = line.partition(" ")
        commands = {
            "/new": self.new,
            "/history": self.history,
            "/open": self.open,
            "/retry": self.retry,
            "/tools": self.tools,
        }
        if word in commands:
            commands[word](rest.strip())
        elif word[:1] == "/" and word[1:].isalpha():
            say(_HELP)
        elif line:
            self.send(line)

    def send(self, text: str, replacing: int | None = None, consent: str = "") -> None:
        try:
            answer = Answer(
                self.model,
                self.workbench,
                self.conversation,
                text,
                tools=self.tools_on,
                replacing=replacing,
                last_seen=self.last_seen,
                consent=consent,
            )
        except ConsentNeededError as error:
            if ask_user(f"{error} Send it? [y/N] ") in ("y", "yes"):
                self.send(text, replacing, endpoint_of(self.model))
            return
        self.conversation = answer.conversation
        if self.tools_on and not answer.tools_on:
            self.tools_on = False
            note("[Tools were turned off for this conversation elsewhere.]")
        try:
            with closing(answer.events(_ask)) as events:
                if ending := ENDINGS.get(ending_of(show(events))):
                    note(f"[{ending}]")
        finally:
            self.last_seen = max(record.id for record in (answer.question, *answer.recorder.records))

    def new(self, _: str) -> None:
        self.conversation, self.tools_on = None, True

    def history(self, text: str) -> None:
        found = conversations.search(text, limit=20)
        say_table([(str(it.id), it.title) for it in found] or [("No conversations.",)])

    def open(self, number: str) -> None:
        if not (number.isdecimal() and len(number) < 18):
            raise OnhandError("Give the number that /history shows, as in /open 3.")
        opened = conversations.get(int(number))
        self.conversation, self.tools_on = opened.id, opened.tools
        for record in conversations.records(opened.id, last=_RECORDS_SHOWN):
            _show_record(record)
            self.last_seen = record.id

    def retry(self, _: str) -> None:
        records = conversations.records(self.conversation) if self.conversation else []
        questions = [record for record in records if record.message.role == "user"]
        if not questions:
            raise OnhandError("There is nothing to answer again.")
        try:
            self.send(questions[-1].message.content, questions[-1].id)
        except conversations.OutdatedError as error:
            self.open(str(self.conversation))
            note(f"[{error} It is shown above as it stands.]")

    def tools(self, which: str) -> None:
        if which in ("on", "off"):
            self.tools_on = which == "on"
            if self.conversation:
                conversations.set_tools(self.conversation, self.tools_on)
        elif which:
            entry = self.workbench.entries().get(which)
            self.workbench.set_enabled(which, not (entry and entry.enabled))
        show_tools(self.workbench)
        say(why_no_tools(self.model) or f"Tools are {'on' if self.tools_on else 'off'} for this conversation.")
