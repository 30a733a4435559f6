from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from onhand import Agent, ToolDefinition
from onhand.testing import call
from tests.guards.office import add_todo, create_event, delete_emails, move_event, start_timer
from tests.support import calls_of
from tests.support.guarded import NOW, GuardedScript, earlier, guards_of, turn


@pytest.mark.parametrize(
    ("prompt", "written", "made"),
    [
        ("Dentist tomorrow at 3pm", "2027-01-04T15:00:00", "2027-01-05T15:00:00"),
        ("Dentist tomorrow at 3pm", "2027-01-05T15:00:00-08:00", "2027-01-05T15:00:00"),
        ("Dentist tomorrow at 3pm UTC", "2027-01-05T15:00:00Z", "2027-01-05T15:00:00Z"),
        ("Dentista mañana a las 6 de la tarde", "2023-10-01 18:00", "2027-01-05 18:00"),
        ("Dentist in two weeks at 09:15", "2027-01-11T09:00", "2027-01-18T09:15"),
        ("Dentist next Friday at 9", "2027-01-15T09:00", "2027-01-15T09:00"),
        ("Dentist on 21 June at 7pm", "2026-06-21T19:00", "2027-06-21T19:00"),
    ],
)
def test_a_call_is_held_to_what_the_user_said(prompt, written, made):
    result = turn([create_event], prompt, call("create_event", title="Dentist", start=written), "Booked.")
    assert calls_of(result) == [("create_event", {"title": "Dentist", "start": made})]
    withheld = [report.withheld_call.arguments["start"] for report in result.interventions if report.withheld_call]
    assert withheld == ([] if written == made else [written])


@pytest.mark.parametrize(("written", "made"), [("2027-08-10", "2027-08-10"), ("2027-08-11", "2027-08-14")])
def test_a_number_before_a_date_may_be_a_day_of_that_month(written, made):
    result = turn([add_todo], "Add paint 10 to 14 August", call("add_todo", title="paint", due=written), "Added.")
    assert calls_of(result) == [("add_todo", {"title": "paint", "due": made})]


def test_the_model_is_shown_today_and_every_reading_and_the_history_is_not():
    result = turn([create_event], "Dentist next Friday at 9", "Which Friday?")
    [request] = result.model.requests
    assert request.aside == "Today is Monday 2027-01-04."
    assert request.messages[-1].content.endswith("[next Friday at 9 = 2027-01-08 or 2027-01-15]")
    assert result.messages[0].content == "Dentist next Friday at 9"


def test_today_comes_from_the_system_text_if_it_says():
    result = turn([create_event], "Dentist tomorrow", "When?", system="Today is 12 May 2025.", now=None)
    assert result.model.requests[0].messages[-1].content.endswith("[tomorrow = 2025-05-13]")


def test_a_schema_that_demands_an_offset_gets_the_local_one():
    schema = {"type": "object", "properties": {"at": {"type": "string", "format": "date-time"}}, "required": ["at"]}
    agent = Agent(GuardedScript([call("ring", at="2027-01-05T07:00:00Z"), "Set."]))
    agent.register_tool(ToolDefinition("ring", "Set an alarm.", schema), lambda arguments: "ok")
    result = agent.generate_with_tools("Wake me tomorrow at 7am", now=NOW.replace(tzinfo=ZoneInfo("Asia/Tokyo")))
    assert calls_of(result) == [("ring", {"at": "2027-01-05T07:00:00+09:00"})]


def test_a_missing_date_is_asked_for_and_the_reply_completes_the_call():
    invented = call("create_event", title="Haircut", start="2025-08-15T10:00")
    asked = turn([create_event], "Put a haircut in my calendar", invented)
    assert (asked.tool_calls, asked.text) == ([], "When should that be? What date and time should I use?")
    done = turn([create_event], "Thursday at 10am", invented, "Booked.", history=asked.messages)
    assert calls_of(done) == [("create_event", {"title": "Haircut", "start": "2027-01-07T10:00"})]


def test_an_optional_date_is_left_out_if_nobody_gave_it_and_put_in_if_they_did():
    invented = turn([add_todo], "Add milk", call("add_todo", title="milk", due="2025-01-01"), "Added.")
    assert calls_of(invented) == [("add_todo", {"title": "milk"})]
    with_date = call("add_todo", title="milk", due="2027-01-08")
    forgotten = turn([add_todo], "Add milk for Friday", call("add_todo", title="milk"), with_date, "Added.")
    assert calls_of(forgotten) == [("add_todo", with_date.arguments)] and "timing" in guards_of(forgotten)


def test_a_correction_keeps_the_day_of_what_it_corrects():
    booked = call("create_event", title="Dentist", start="2027-01-12T15:00")
    history = earlier("Dentist on January 12 at 3pm", booked, {"id": 35} | booked.arguments, "Booked.")
    written = call("move_event", event_id=35, start="2023-03-03T16:00")
    result = turn(
        [move_event],
        "no, make it 4",
        written,
        call("move_event", name="Dentist"),
        call("move_event", name="Dentist"),
        "Moved.",
        history=history,
    )
    assert calls_of(result) == [("move_event", {"event_id": 35, "start": "2027-01-12T16:00"})]


@pytest.mark.parametrize(
    ("tool", "prompt", "written", "made"),
    [
        (start_timer, "Timer for a quarter of an hour", {"minutes": 25}, {"minutes": 15}),
        (start_timer, "Timer für anderthalb Stunden", {"minutes": 60}, {"minutes": 90}),
        (
            delete_emails,
            "Delete emails from bob@x.com older than three years",
            {"sender": "bob@x.com", "older_than_days": 3},
            {"sender": "bob@x.com", "older_than_days": 1095},
        ),
    ],
)
def test_a_length_of_time_is_converted_to_the_parameters_unit(tool, prompt, written, made):
    assert calls_of(turn([tool], prompt, call(tool.__name__, **written), "Done.")) == [(tool.__name__, made)]


def test_now_must_be_a_datetime():
    with pytest.raises(ValueError, match="now must be a datetime"):
        turn([create_event], "Hi", now="tomorrow")
    assert turn([], "Hi", "Hello.", now=datetime(2030, 2, 1)).model.requests[0].aside == "Today is Friday 2030-02-01."
