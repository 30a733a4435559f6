"""Show a turn's events in the terminal."""

import json
import sys
import textwrap
from collections.abc import Iterable
from contextlib import redirect_stdout

from onhand.cli.terminal import note, write
from onhand.events import CallReady, Done, Event, Notice, Restart, ResultReady, TextDelta
from onhand.messages import ToolCall, ToolCallingResult
from onhand.tools.results import as_text

_SHOWN_OF_A_RESULT = 600


def described(call: ToolCall) -> str:
    return f"{call.name}({json.dumps(call.arguments, ensure_ascii=False)})"


def show(events: Iterable[Event], quietly: bool = False) -> ToolCallingResult:
    """The answer goes to standard output. Calls, results and whatever a tool prints go to standard error."""
    answers, in_line = sys.stdout, False
    try:
        with redirect_stdout(sys.stderr):
            for event in events:
                if isinstance(event, Done):
                    result = event.result
                elif quietly:
                    continue
                elif isinstance(event, TextDelta):
                    write(event.text, answers)
                    in_line = True
                elif line := _progress(event):
                    write("\n" * in_line, answers)
                    in_line = False
                    note(line)
    finally:
        write("\n" * in_line, answers)
    return result


def _progress(event: Event) -> str:
    match event:
        case CallReady(call):
            return f"→ {described(call)}"
        case ResultReady(result):
            text = as_text(result.result) if result.success else str(result.error)
            brief = text[:_SHOWN_OF_A_RESULT] + "…" * (len(text) > _SHOWN_OF_A_RESULT)
            return f"{'←' if result.success else '✗'} {textwrap.indent(brief, '  ')[2:]}"
        case Restart():
            return "[Disregard the text above: the reply starts again.]"
        case Notice(text):
            return f"[{text}]"
    return ""
