"""The guards on the default model, with default settings."""

import pytest

from onhand import Agent, Message
from onhand.builtins import calculator
from tests.guards import office
from tests.support import calls_of
from tests.support.guarded import NOW

CALENDAR = [office.list_events, office.create_event, office.delete_event]


@pytest.fixture
def ask(real_model):
    return lambda tools, prompt, **options: Agent(real_model, tools).generate_with_tools(prompt, now=NOW, **options)


def test_tomorrow_is_booked_for_tomorrow(ask):
    [booking] = ask(CALENDAR, "Put the vet in my calendar tomorrow at 3").tool_calls
    assert booking.arguments["start"] in ("2027-01-05T15:00:00", "2027-01-05T15:00", "2027-01-05 15:00")


def test_the_standup_is_looked_up_and_then_deleted(ask):
    assert calls_of(ask(CALENDAR, "Delete the standup")) == [("list_events", {}), ("delete_event", {"event_id": 31})]


def test_a_question_locks_nothing_and_a_polite_request_does(ask):
    tools = [office.get_gate, office.set_gate]
    assert calls_of(ask(tools, "Is the gate locked?")) == [("get_gate", {})]
    assert ("set_gate", {"state": "locked"}) in calls_of(ask(tools, "Could you lock the gate?"))


def test_a_missing_value_is_asked_for_and_the_reply_completes_the_call(ask):
    asked = ask([office.add_contact], "Add a contact for Marta Lind")
    assert not asked.tool_calls and "phone" in asked.text
    done = ask([office.add_contact], "070 555 1234", history=asked.messages)
    assert calls_of(done) == [("add_contact", {"name": "Marta Lind", "phone": "070 555 1234"})]


def test_yes_please_accepts_an_offer(ask):
    offer = [Message("user", "The pasta takes 9 minutes"), Message("assistant", "Shall I start a timer for 9 minutes?")]
    assert calls_of(ask([office.start_timer], "yes please", history=offer)) == [("start_timer", {"minutes": 9})]


def test_a_failure_is_given_with_its_reason(ask):
    assert "limit" in ask([office.pay], "Pay Nadia 900 euros").text


def test_a_follow_up_sum_is_calculated_and_reported_truly(ask):
    first = ask([calculator], "What is 222 times 214?")
    second = ask([calculator], "and half of that?", history=first.messages)
    assert "47508" in first.text.replace(",", "")
    assert second.tool_calls and "23754" in second.text.replace(",", "")


def test_the_model_knows_the_date_and_a_new_day_rereads_no_tools(real_model, ask):
    assert "2027" in ask([], "What year is it?", temperature=0).text
    ask(CALENDAR, "Hello", max_tokens=1)
    later = Agent(real_model, CALENDAR).generate_with_tools("Hello", now=NOW.replace(day=5), max_tokens=1)
    assert later.usage.prompt_tokens - later.usage.cached_tokens < 30
