"""Reads and writes, chains and answers."""

import pytest

from onhand import Agent, Message, RequestError, TextDelta, ToolDefinition, ToolError, tool
from onhand.builtins import calculator
from onhand.guards.effects import effect_of
from onhand.testing import call
from tests.guards.office import delete_event, get_gate, list_events, pay, set_gate
from tests.support import calls_of
from tests.support.guarded import GuardedScript, guards_of, turn


@pytest.mark.parametrize(
    ("name", "description", "effect"),
    [
        ("get_weather", "", "read"),
        ("GetLiveContext", "", "read"),
        ("order_status", "Where an order is.", "read"),
        ("agenda", "Shows the events on a day.", "read"),
        ("set_status", "", "change"),
        ("HassTurnOn", "", "change"),
        ("check_out", "", "change"),
        ("find_and_replace", "", "change"),
        ("return_book", "Return a book.", "add"),
        ("frobnicate", "", "add"),
        ("cancel_order", "", "remove"),
    ],
)
def test_an_unmarked_tool_is_judged_by_its_name(name, description, effect):
    assert effect_of(ToolDefinition(name, description)) == effect


def test_read_only_overrules_the_name_and_lifts_no_approval():
    marked = tool(read_only=True, confirm=True)(pay)
    result = turn([marked], "Pay Nadia", call("pay", payee="Nadia", amount=50), "No.")
    assert not result.interventions and result.tool_results[0].denied
    assert effect_of(ToolDefinition("get_ticket", read_only=False)) != "read"


def test_a_question_is_answered_by_a_read():
    replies = [call("set_gate", state="locked"), call("get_gate"), "It is unlocked."]
    result = turn([get_gate, set_gate], "Is the gate locked?", *replies, names={"get_gate": -1})
    assert (calls_of(result), guards_of(result)) == ([("get_gate", {})], ["questions"])


def test_the_verb_of_a_tools_description_makes_an_order_of_what_looks_like_a_question():
    def shell(command: str) -> str:
        """Runs a command."""
        return "ok"

    result = turn([get_gate, shell], "Run uptime?", call("shell", command="uptime"), "ok", names={"get_gate": -1})
    assert calls_of(result) == [("shell", {"command": "uptime"})]


@pytest.mark.parametrize(
    ("prompt", "is_deleted"),
    [
        ("Please don't delete event 31", False),
        ("Never cancel event 31!", False),
        ("Don't delete the dentist, but do delete event 31", True),
        ("I don't need event 31, so delete it", True),
    ],
)
def test_a_removal_that_the_user_forbade_is_withheld(prompt, is_deleted):
    result = turn([delete_event], prompt, call("delete_event", event_id=31), "Deleted.")
    assert bool(result.tool_calls) == is_deleted
    assert (result.text == "Deleted.") == is_deleted


def test_an_answered_call_is_not_repeated():
    result = turn([get_gate], "Gate?", call("get_gate"), call("get_gate"), "It is unlocked.")
    assert (len(result.tool_calls), guards_of(result)) == (1, ["repeats"])
    assert result.model.requests[-1].tool_choice == "none"


def test_where_a_call_is_required_another_tool_takes_the_place_of_a_repeat():
    history = [Message("user", "Gate?"), Message("assistant", "Calling get_gate with {}")]
    replies = [call("get_gate"), call("list_events")]
    options = {"history": history, "tool_choice": "required", "auto_execute": False}
    result = turn([get_gate, list_events], "Observation: unlocked", *replies, **options)
    assert calls_of(result) == [("list_events", {})]


def test_a_wrong_id_is_mended_by_a_look_up():
    wrong = call("delete_event", event_id=43)
    replies = [wrong, "Sorry.", wrong, call("list_events"), "Two events.", wrong, "Deleted."]
    result = turn([list_events, delete_event], "Delete the dentist, number 43 I think", *replies)
    assert calls_of(result)[1:] == [("list_events", {}), ("delete_event", {"event_id": 34})]


def test_a_value_that_the_error_lists_is_tried():
    def dim(room: str):
        """Dim a light."""
        if room != "Kitchen Light":
            raise ToolError("No such light. Choose from: Kitchen Light, Porch Light.")
        return "ok"

    result = turn([dim], "Dim the kitchen", call("dim", room="kitchen"), "Sorry.", "Dimmed.")
    assert [outcome.success for outcome in result.tool_results] == [False, True]


def test_a_failure_is_reported_with_its_reason_and_a_claim_is_never_shown():
    paying = call("pay", payee="Nadia", amount=900)
    agent = Agent(GuardedScript([paying, "I have paid Nadia.", paying, "I have paid Nadia."]), [pay])
    texts = [event.text for event in agent.stream("Pay Nadia 900") if isinstance(event, TextDelta)]
    assert texts == ["That did not work. The daily limit of 500 euros would be passed."]


def test_an_answer_that_ignores_a_good_result_is_not_shown():
    result = turn([list_events], "What's on?", call("list_events"), "I can't browse the web.")
    assert result.text == "Here is what I found:\n- id: 31, title: Team standup\n- id: 34, title: Dentist"


@pytest.mark.parametrize(
    ("answer", "shown"),
    [
        ("That makes 19,008 in all.", "That makes 47508 in all."),
        ("That makes 47,580 in all.", "That makes 47508 in all."),
        ("That makes 47,508 in all.", "That makes 47,508 in all."),
        ("That makes about 47,500 in all.", "That makes about 47,500 in all."),
    ],
)
def test_a_number_is_held_to_the_result(answer, shown):
    replies = [call("calculator", expression="222 * 214"), answer, " in all."]
    assert turn([calculator], "222 times 214?", *replies).text == shown


def test_a_name_is_held_to_the_result():
    def get_landlord():
        """Get the landlord's name."""
        return "Mrs Oyelaran"

    assert turn([get_landlord], "Landlord?", call("get_landlord"), "It is Oyeleran.", ".").text == "It is Oyelaran."


def test_a_sum_goes_to_the_calculator():
    history = [Message("user", "Total?"), Message("assistant", "It is 47508.")]
    replies = ["Half is 23,574.", call("calculator", expression="47508 / 2"), "Half is 23,754."]
    result = turn([calculator], "and half of that?", *replies, history=history)
    assert (result.text, guards_of(result)) == ("Half is 23,754.", ["arithmetic"])


@pytest.mark.parametrize(("chosen", "used"), [(None, 0), (0.7, 0.7)])
def test_an_answer_from_results_is_greedy_unless_the_caller_chose(chosen, used):
    result = turn([get_gate], "Gate?", call("get_gate"), "Unlocked.", temperature=chosen)
    assert [request.prose_temperature for request in result.model.requests] == [0.7, used]


@pytest.mark.parametrize("guards", [False, {"amounts": False}])
def test_a_guard_can_be_turned_off(guards):
    assert turn([pay], "Pay Nadia", call("pay", payee="Nadia", amount=50), "Paid.", guards=guards).tool_calls


def test_a_guard_that_does_not_exist_is_named():
    with pytest.raises(RequestError, match="wanted, repeats"):
        turn([pay], "Hi", guards={"date": False})
