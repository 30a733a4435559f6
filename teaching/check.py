"""Find slips in the dialogues: a call that breaks its schema, or an id or a date that comes from nowhere.

python -m teaching.check [FILE ...]
"""

import re
import sys
from pathlib import Path

from onhand.reading import read_times
from onhand.tools.validation import problems
from teaching.dialogues import FOLDER, read_lessons

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def slips_in(lesson):
    tools = {tool.name: tool for tool in lesson.tools}
    known = f"{lesson.tools} {lesson.now}"
    for index, message in enumerate(lesson.messages):
        for call in message.tool_calls if index not in lesson.untaught else ():
            if call.name not in tools:
                yield f"{call.name} is not a tool"
            elif problem := problems(tools[call.name], call.arguments):
                yield f"{call.name}: {problem}"
            elif lesson.messages[index - 1].content.startswith("Error: "):
                known += f" {call.arguments}"  # the error may have said how to mend a value
            else:
                yield from _unknown_values(call, tools[call.name], known.casefold())
        is_followed = index + 1 < len(lesson.messages)
        if message.role == "tool" and is_followed and lesson.messages[index + 1].role == "user":
            yield "a result is followed by the user, with no answer"
        known += f" {message.content}"
        for mention in read_times(message.content, lesson.now) if message.role != "system" else ():
            known += " ".join(map(str, ["", *mention.dates, *mention.past_dates, mention.last_date]))


def _unknown_values(call, tool, known):
    for name, value in call.arguments.items():
        is_handle = re.search(r"(^|_)(id|email|phone)$|[a-z]Id$", name)
        if name not in tool.schema["properties"]:
            yield f"{call.name} has no parameter {name}"
        elif is_handle and str(value).casefold() not in known:
            yield f"{call.name}: the {name} {value} has not come up before the call"
        for day in _ISO_DATE.findall(str(value)):
            if day not in known:
                yield f"{call.name}: {day} is not how onhand reads any date that came up"


def main(files):
    slips = 0
    for file in files:
        lessons = list(read_lessons(file))
        for lesson in lessons:
            opening = next(message.content for message in lesson.messages if message.role == "user")
            for slip in slips_in(lesson):
                slips += 1
                print(f"{file.name}, {opening[:60]!r}: {slip}")
        turns = sum(message.role == "user" for lesson in lessons for message in lesson.messages)
        print(f"{file.name}: {len(lessons)} dialogues, {turns} turns")
    return slips


if __name__ == "__main__":
    sys.exit(bool(main(list(map(Path, sys.argv[1:])) or sorted(FOLDER.glob("*/*.txt")))))
