"""Show a turn's events in the terminal."""

import textwrap
from collections.abc import Iterable

from onhand.cli.terminal import diverted, note, write
from onhand.events import CallReady, Done, Event, Notice, Restart, ResultReady, TextDelta
from onhand.messages import Intervention, ToolCallingResult
from onhand.values import as_text

_SHOWN_OF_A_RESULT = 600


def show(events: Iterable[Event], quietly: bool = False) -> ToolCallingResult:
    """The answer goes to standard output. Calls, results and whatever a tool prints go to standard error."""
    in_line = False
    with diverted() as answers:
        try:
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
            return f"→ {call}"
        case ResultReady(result):
            text = as_text(result.result) if result.success else str(result.error)
            brief = text[:_SHOWN_OF_A_RESULT] + "…" * (len(text) > _SHOWN_OF_A_RESULT)
            return f"{'←' if result.success else '✗'} {textwrap.indent(brief, '  ')[2:]}"
        case Restart():
            return "[Disregard the text above: the reply starts again.]"
        case Intervention(_, reason, call) if call:
            return f"[Withheld: {call}. {reason}]"
        case Notice(text):
            return f"[{text}]"
    return ""
