"""`onhand chat`: the app's conversations, in the terminal."""

import importlib
import sys
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Annotated

import typer

from onhand.assistant.chat import ENDINGS, Answer, ConsentNeededError, Decision, endpoint_of, warm, why_no_tools
from onhand.assistant.workbench import Workbench
from onhand.cli.choosing import (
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
from onhand.models.base import Model
from onhand.store import conversations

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
    base_url: BaseUrl = None,
    api_key_env: KeyVariable = None,
) -> None:
    """Chat in the terminal."""
    with suppress(ImportError):
        importlib.import_module("readline")  # gives `input` editing and the arrow keys
    session = _Session(chosen_chat_model(model, base_url, api_key_env, context_size), chosen_tools(tools, mcp))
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


def _ask(call: ToolCall, may_always: bool) -> Decision:
    warning = "" if may_always else "This address did not come from you or a search result. "
    answer = ask_user(f"{warning}Run {call}? [y]es once, {'[a]lways, ' * may_always}[N]o: ")
    return "once" if answer in ("y", "yes") else "always" if may_always and answer in ("a", "always") else "deny"


@dataclass
class _Session:
    model: Model
    workbench: Workbench
    conversation: int | None = None
    tools_on: bool = True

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
                consent=consent,
            )
        except ConsentNeededError as error:
            if ask_user(f"{error} Send it? [y/N] ") in ("y", "yes"):
                self.send(text, replacing, endpoint_of(self.model))
            return
        self.conversation = answer.conversation
        with closing(answer.events(_ask)) as events:
            if ending := ENDINGS.get(show(events).finish_reason):
                note(f"[{ending}]")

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
        for message in (record.message for record in conversations.records(opened.id, last=40)):
            opening = {"user": "\n> ", "tool": "← "}.get(message.role, "")
            lines = [opening + message.content, *(f"→ {call}" for call in message.tool_calls)]
            say("\n".join(filter(None, lines)))

    def retry(self, _: str) -> None:
        records = conversations.records(self.conversation) if self.conversation else []
        if not (questions := [record for record in records if record.message.role == "user"]):
            raise OnhandError("There is nothing to answer again.")
        self.send(questions[-1].message.content, questions[-1].id)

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
