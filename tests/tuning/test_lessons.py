from datetime import datetime, timedelta
from random import Random

import pytest

from onhand import Agent, Message
from onhand.errors import TuningError
from onhand.evaluation.cases import Case
from onhand.store import conversations
from onhand.store.conversations import Record
from onhand.testing import ScriptedModel, call
from onhand.tuning.course import split
from onhand.tuning.from_app import lesson_of_conversation
from onhand.tuning.from_cases import check_cases, lesson_of
from onhand.tuning.lessons import Lesson
from onhand.tuning.teacher import reworded
from onhand.tuning.variation import Variations, moved
from teaching.dialogues import FOLDER, read_lessons

NOW = datetime(2027, 1, 4, 9)


def list_events(day: str) -> list:
    """List a day's events."""


def delete_event(id: int) -> str:
    """Delete an event."""


def add_event(title: str, day: str = "", guests: int = 0, zone: str = "") -> str:
    """Add an event."""


TOOLS = [list_events, delete_event, add_event]
DEFINITIONS = tuple(Agent(ScriptedModel([]), TOOLS).tools)


def taught(replies, **fields):
    lesson = lesson_of(Agent(ScriptedModel(replies), TOOLS), Case(now=NOW, **fields))
    return lesson and script_of(lesson)


def script_of(lesson):
    return [[(it.name, it.arguments) for it in message.tool_calls] or message.content for message in lesson.messages]


def lesson(text, *calls, answer=None):
    messages = [Message("user", text), Message("assistant", "", calls)]
    if answer:
        messages += [Message("tool", "ok", tool_call_id=calls[0].id), Message("assistant", answer)]
    return Lesson(DEFINITIONS, tuple(messages), NOW)


def test_the_first_plain_value_is_taught_and_an_option_only_if_it_was_said():
    accepted = {"title": [{"$matches": "lunch"}, "Lunch"], "guests": [4, ""], "zone": ["UTC", ""]}
    assert taught([], user="Lunch for 4", calls=[{"add_event": accepted}]) == [
        "Lunch for 4",
        [("add_event", {"title": "Lunch", "guests": 4})],
    ]


def test_an_answer_is_the_cases_or_else_the_models_own_if_that_passes():
    case = {"user": "Delete 7", "calls": [{"delete_event": {"id": 7}}], "results": ["Gone."]}
    assert taught([], answer="It is gone.", **case)[2:] == ["Gone.", "It is gone."]
    assert taught(["Deleted."], answer_contains="deleted", **case)[2:] == ["Gone.", "Deleted."]
    assert taught(["Sorry."], answer_contains="deleted", **case)[2:] == ["Gone."]


def test_free_text_is_the_models_own_if_it_is_right_and_is_otherwise_not_taught():
    case = {"user": "Put in a lunch", "calls": [{"add_event": {"title": {"$matches": "lunch"}}}]}
    assert taught([call("add_event", title="Lunch")], **case)[1] == [("add_event", {"title": "Lunch"})]
    assert taught([call("add_event", title="Tea")], **case) is None


def test_an_id_that_only_a_result_gives_is_taught_with_its_look_up():
    returns = {"list_events": [{"when": {"day": "2027-01-05"}, "result": [{"id": 7, "title": "Standup"}]}]}
    case = {"user": "Delete tomorrow's standup", "calls": [{"delete_event": {"id": 7}}], "returns": returns}
    script = taught(["I cannot.", "Deleted."], **case)
    assert script[1::2] == [[("list_events", {"day": "2027-01-05"})], [("delete_event", {"id": 7})], "Deleted."]


@pytest.mark.parametrize(
    ("expected", "words"),
    [
        ({"delete_event": {"id": "seven"}}, "do not fit delete_event"),
        ({"delete_event": {}}, "do not fit delete_event"),
        ({"delete_event": {"id": 7, "force": True}}, "no parameter named force"),
        ({"remove_event": {"id": 7}}, "no tool named remove_event"),
    ],
)
def test_a_case_that_breaks_its_schema_is_named(expected, words):
    with pytest.raises(TuningError, match=f"Case 2 .*{words}"):
        check_cases([Case(user="Hi"), Case(user="Delete it", calls=[expected])], DEFINITIONS)


def test_a_fifth_of_each_tools_cases_is_set_aside_and_no_request_is_on_both_sides():
    cases = [Case(user=f"{name} {number}", calls=[{name: {}}]) for name in "abcd" for number in range(5)]
    shouted = [case.model_copy(update={"user": case.user.upper()}) for case in cases]
    kept, set_aside = split(cases + shouted)
    assert sorted(case.user[0] for case in set_aside) == list("ABCDabcd")
    assert not {case.user.lower() for case in kept} & {case.user.lower() for case in set_aside}
    with pytest.raises(TuningError, match=r"at least 20 different cases.*There are 19"):
        split(cases[1:] + shouted[1:])


def test_values_are_swapped_in_the_request_the_call_and_the_answer_alike():
    lessons = [
        lesson(
            f"Add {title} for {guests} people", call("add_event", title=title, guests=guests), answer=f"{title} is in."
        )
        for title, guests in (("Lunch", 4), ("Chess", 12), ("Yoga", 9))
    ]
    variations, seen = Variations(lessons), set()
    for seed in range(30):
        request, [(_, arguments)], _, answer = script_of(variations.of(lessons[0], Random(seed)))
        assert (request, answer) == (
            "Add {title} for {guests} people".format(**arguments),
            f"{arguments['title']} is in.",
        )
        seen.add(tuple(arguments.values()))
    assert len(seen) > 5


def test_a_value_that_another_was_worked_out_from_stays():
    oslo = lesson("Add Oslo", call("add_event", title="Oslo", zone="Europe/Oslo"))
    variations = Variations([oslo, lesson("Add Lima", call("add_event", title="Lima"))])
    assert all(script_of(variations.of(oslo, Random(seed))) == script_of(oslo) for seed in range(10))


@pytest.mark.parametrize(
    ("text", "day"), [("tomorrow", "2027-01-19"), ("on 5 January", "2027-01-05"), ("on Twelfth Night", "2027-01-05")]
)
def test_only_dates_that_depend_on_today_move_with_it(text, day):
    later = moved(lesson(f"What is on {text}?", call("list_events", day="2027-01-05")), timedelta(weeks=2))
    assert script_of(later)[1] == [("list_events", {"day": day})]
    assert (later.now == NOW) == (day == "2027-01-05")


def test_a_teachers_wording_is_kept_only_with_the_same_values_and_dates():
    teacher = ScriptedModel(['["Chess tomorrow, please", "A game tomorrow", "Chess on Friday"]'])
    [kept] = reworded(teacher, lesson("Add Chess tomorrow", call("add_event", title="Chess", day="2027-01-05")))
    assert script_of(kept) == ["Chess tomorrow, please", [("add_event", {"title": "Chess", "day": "2027-01-05"})]]


def test_of_a_chat_only_calls_that_worked_and_whole_answers_are_taught():
    number, _ = conversations.add_question(None, "Delete 7", True, "", None)
    for made, success in ((call("delete_event", id=8), False), (call("delete_event", id=7), True)):
        conversations.save(number, Record(Message("assistant", "", (made,))))
        conversations.save(number, Record(Message("tool", "…", tool_call_id=made.id), {"success": success}))
    conversations.save(number, Record(Message("assistant", "I have del"), {"ending": "cancelled"}))
    chat = lesson_of_conversation(number, DEFINITIONS)
    replies = [place for place, message in enumerate(chat.messages) if message.role == "assistant"]
    assert [script_of(chat)[place] for place in replies if place not in chat.untaught] == [
        [("delete_event", {"id": 7})]
    ]
    with pytest.raises(TuningError, match="calls delete_event"):
        lesson_of_conversation(number, DEFINITIONS[:1])
    with pytest.raises(TuningError, match="no conversation 99"):
        lesson_of_conversation(99, DEFINITIONS)


@pytest.mark.parametrize("file", sorted(FOLDER.glob("*/*.txt")), ids=lambda file: file.name)
def test_the_taught_models_dialogues_call_only_their_own_tools(file):
    for dialogue in read_lessons(file):
        replies = [message for place, message in enumerate(dialogue.messages) if place not in dialogue.untaught]
        assert {made.name for reply in replies for made in reply.tool_calls} <= {tool.name for tool in dialogue.tools}
