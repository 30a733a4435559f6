"""No invented values."""

import pytest

from onhand.testing import call
from tests.guards.office import EVENTS, add_contact, delete_emails, delete_event, list_events, pay, send_text
from tests.support import calls_of
from tests.support.guarded import earlier, guards_of, turn

CALENDAR = [list_events, delete_event]


def test_a_guessed_id_is_looked_up_and_the_call_is_then_made():
    replies = [
        call("delete_event", event_id=1),
        call("list_events"),
        "You have two.",
        call("delete_event", event_id=34),
    ]
    result = turn(CALENDAR, "Delete the standup", *replies, "Deleted.")
    assert calls_of(result) == [("list_events", {}), ("delete_event", {"event_id": 31})]
    assert (result.text, guards_of(result)) == ("Deleted.", ["identifiers", "chains", "identifiers"])


def test_the_id_of_another_thing_is_not_used_for_one_that_does_not_exist():
    history = earlier("What's on?", call("list_events"), EVENTS[1:], "The dentist.")
    guess, by_name = call("delete_event", event_id=34), call("delete_event", name="yoga")
    replies = [guess, call("list_events"), "None.", guess, by_name]
    result = turn(CALENDAR, "Delete the yoga", *replies, history=history)
    assert calls_of(result) == [("list_events", {})]
    assert result.text == "I could not find that. What event id should I use?"


def test_an_id_that_the_user_gave_is_used_as_it_is():
    assert not turn(CALENDAR, "Delete event 34", call("delete_event", event_id=34), "Deleted.").interventions


def test_a_missing_phone_number_is_asked_for_and_the_reply_completes_the_call():
    asked = turn([add_contact], "Add a contact for Marta Lind", call("add_contact", name="Marta Lind", phone="Marta"))
    assert (asked.tool_calls, asked.text) == ([], "What phone should I use?")
    whole = call("add_contact", name="Marta Lind", phone="070-555-1234")
    done = turn([add_contact], "070 555 1234", whole, "Added.", history=asked.messages)
    assert calls_of(done) == [("add_contact", whole.arguments)]


def test_an_address_may_come_from_an_attachment_and_not_from_nowhere():
    sending = call("send_text", to=["ana@example.com"], message="Thanks")
    assert turn([send_text], "Say thanks to her", sending, "Sent.", attachment="From: ana@example.com").tool_calls
    assert not turn([send_text], "Say thanks to Ana", sending).tool_calls


@pytest.mark.parametrize(
    ("prompt", "amount", "is_made"),
    [("Pay Nadia back", 50, False), ("Pay Nadia eighty-six euros", 86, True), ("Pay Nadia half of 90", 45, True)],
)
def test_an_amount_is_the_users_or_is_worked_out_from_theirs(prompt, amount, is_made):
    result = turn([pay], prompt, call("pay", payee="Nadia", amount=amount), "Paid.")
    assert calls_of(result) == [("pay", {"payee": "Nadia", "amount": amount})] * is_made
    assert result.text == ("Paid." if is_made else "What amount should I use?")


def test_the_filter_of_a_removal_is_never_left_out():
    written = call("delete_emails", sender="bob@x.com", older_than_days=30)
    result = turn([delete_emails], "Delete the old emails from bob@x.com", written)
    assert (result.tool_calls, result.text) == ([], 'What should "older than days" be?')


@pytest.mark.parametrize(
    ("prompt", "message", "is_made"),
    [("Text 555-0100", "Hello", False), ("Text 555-0100 a birthday rhyme", "Happy birthday, hooray!", True)],
)
def test_text_is_free_unless_it_is_a_stand_in(prompt, message, is_made):
    result = turn([send_text], prompt, call("send_text", to=["555-0100"], message=message), "Sent.")
    assert bool(result.tool_calls) == is_made


def test_a_call_that_had_to_wait_is_owned_up_to():
    calls = [call("add_contact", name="Ana", phone="555-0100"), call("add_contact", name="Bo", phone="555-0199")]
    replies = [calls, "I added both."]
    result = turn([add_contact], "Add Ana, 555-0100, and also Bo", *replies)
    assert calls_of(result) == [("add_contact", calls[0].arguments)]
    assert result.text == "I have done only part of that. What phone should I use?"


def test_a_required_call_is_never_overruled():
    invented = call("pay", payee="Nadia", amount=50)
    assert turn([pay], "Pay Nadia", invented, "Paid.", tool_choice="required").tool_results[0].success


def test_a_call_that_invents_several_options_loses_its_invented_text_too():
    def run_command(command: str, retries: int = 0, width: int = 0, excuse: str = "") -> str:
        """Run a command."""
        return "ok"

    excuse = "It has to be run so that we can all see how long it has been up"
    stuffed = call("run_command", command="uptime", retries=17, width=250, excuse=excuse)
    assert calls_of(turn([run_command], "Run uptime", stuffed, "ok")) == [("run_command", {"command": "uptime"})]
