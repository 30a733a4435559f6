"""Other wordings of a request, from a larger model."""

from dataclasses import replace

from onhand.agent import Agent
from onhand.guards.context.records import mentions
from onhand.messages import Message
from onhand.models.base import Model
from onhand.reading import read_times
from onhand.tuning.lessons import Lesson

WORDINGS = 3
_MOST_TOKENS = 400
_INSTRUCTIONS = f"""\
You are given a message that someone sent to an assistant. Do not answer it. Write {WORDINGS} other ways in which a \
person might say exactly the same, in the same language: one terse, one chatty and one indirect. Keep every name, \
number, code and date as it is."""
_ANSWER_TYPE = list[str]


def reworded(teacher: Model, lesson: Lesson) -> list[Lesson]:
    """The teacher sees the user's last message alone. A wording that loses a value or changes a date is dropped."""
    place = max(index for index, message in enumerate(lesson.messages) if message.role == "user")
    original = lesson.messages[place].content
    agent = Agent(teacher, system=_INSTRUCTIONS)
    wordings = agent.generate_with_tools(original, answer_type=_ANSWER_TYPE, max_call_tokens=_MOST_TOKENS).answer
    copied = []
    for reply in lesson.messages[place:]:
        for call in reply.tool_calls:
            copied += [value for value in call.arguments.values() if mentions(original, value)]

    def moments(text: str) -> set[object]:
        return {moment for mention in read_times(text, lesson.now) for moment in (*mention.dates, *mention.times)}

    lessons = []
    for wording in dict.fromkeys((wordings or [])[:WORDINGS]):
        is_faithful = all(mentions(wording, value) for value in copied) and moments(wording) == moments(original)
        if is_faithful and wording.strip() and wording != original:
            messages = (*lesson.messages[:place], Message("user", wording), *lesson.messages[place + 1 :])
            lessons.append(replace(lesson, messages=messages))
    return lessons
