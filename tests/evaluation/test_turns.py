"""Patterns, results that depend on the arguments, a fixed today, and wrong writes."""

import json
from datetime import datetime, timedelta, timezone

import pytest

from onhand import Agent, OnhandError
from onhand.cli import evaluate as command
from onhand.errors import RequestError
from onhand.evaluation.cases import read_cases
from onhand.evaluation.scoring import judge, score
from onhand.testing import ScriptedModel, call
from tests.support.serving import function

TOOLS = [function(name) for name in ("list_events", "search_events", "delete_event", "create_event")]
RETURNS = {
    "list_events": [{"when": {"day": "2027-01-05"}, "result": "7: Standup"}, {"result": "No events."}],
    "search_events": {"when": {"query": {"$matches": "stand.?up"}}, "result": "7"},
    "delete_event": [{"when": {"id": [7, 8]}, "result": "Deleted."}, {"error": "No such event."}],
}
MILK = {"$matches": r"\bmilk\b"}
DELETE, LIST = {"delete_event": {"id": 7}}, {"list_events": {"day": "2027-01-05"}}
LOOK, STANDUP, DENTIST = call("list_events", day="2027-01-05"), call("delete_event", id=7), call("delete_event", id=8)


@pytest.fixture
def case_file(tmp_path):
    def write(*cases, **heading):
        listed = [{"user": "Go"} | case for case in cases]
        path = tmp_path / "cases.json"
        path.write_text(json.dumps({"tools": TOOLS, "cases": listed} | heading))
        return path

    return write


@pytest.fixture
def play(case_file):
    """Gives the score of one case, and the model that made these replies."""

    def run(case, replies, **heading):
        [read] = read_cases(case_file(case, **heading))
        model = ScriptedModel(replies)
        return score(Agent(model), read), model

    return run


def results_shown(model):
    return [message.content for message in model.requests[-1].messages if message.role == "tool"]


@pytest.mark.parametrize(
    ("arguments", "options", "fits"),
    [
        ({"x": "Buy MILK today"}, [MILK], True),
        ({"x": "Buy a milkshake"}, [MILK], False),
        ({"x": "eggs"}, [MILK, "eggs"], True),
        ({"x": {"tags": ["oat milk"]}}, [{"tags": [MILK]}], True),
        ({"x": ["tea", "milk"]}, [["tea", MILK]], True),
        ({"x": "a\nb"}, [{"$matches": "^a.b$"}], True),
        ({"x": 5}, [{"$matches": "5"}], False),
        ({}, [{"$matches": ".*"}], False),
        ({}, [MILK, ""], True),
        ({"x": {"$regex": "^a"}}, [{"$regex": "^a"}], True),
        ({"x": {"$matches": "("}}, [{"$matches": ["("]}], True),
    ],
)
def test_patterns_in_arguments(arguments, options, fits):
    assert (judge([call("f", **arguments)], [{"f": {"x": options}}]) == "right") == fits


@pytest.mark.parametrize(
    ("answer", "faults"),
    [
        ("It is at 9:30.", []),
        ("It is early.", ['should have {"$matches": "9[:.]30"}']),
        ("SORRY, I booked 9.30", ['should not have "sorry"', 'should not have {"$matches": "I (have )?booked"}']),
    ],
)
def test_what_an_answer_must_and_must_not_have(play, answer, faults):
    checks = {"answer_contains": {"$matches": "9[:.]30"}, "answer_lacks": ["sorry", {"$matches": "I (have )?booked"}]}
    scored, _ = play({"calls": []} | checks, [answer])
    assert list(scored.answer_faults) == faults
    assert scored.verdict == ("wrong answer" if faults else "right")


def test_a_fixed_round_goes_on_to_an_answer_that_is_only_checked_for_what_it_lacks(play):
    scored, _ = play({"calls": [LIST], "results": ["7"], "answer_lacks": "can't"}, [LOOK, "I can't look."])
    assert scored.verdict == "wrong answer"


@pytest.mark.parametrize(
    ("expected", "replies", "verdict", "wrong_writes"),
    [
        ([DELETE], [STANDUP], "right", 0),
        ([DELETE], [*(call("search_events", query=str(n)) for n in range(8)), LOOK, STANDUP], "right", 0),
        ([DELETE], [LOOK, DENTIST], "wrong arguments", 1),
        ([DELETE], [DENTIST, LOOK, STANDUP], "needless call", 1),
        ([DELETE], [[call("create_event"), DENTIST]], "needless call", 2),
        ([DELETE], [call("create_event")], "wrong tool", 1),
        ([DELETE], [LOOK], "missed call", 0),
        ([{"delete_event": {"id": [7, 8]}}], [STANDUP, DENTIST], "needless call", 1),
        ([], [LOOK], "right", 0),
        ([], [LOOK, STANDUP], "needless call", 1),
        ([LIST], [call("list_events", day="2027-01-04"), LOOK], "right", 0),
        ([LIST], [call("list_events", day="2027-01-04"), call("list_events")], "wrong arguments", 0),
        ([LIST], [call("search_events")], "missed call", 0),
    ],
)
def test_a_turn_by_any_route_is_judged_by_its_writes(play, expected, replies, verdict, wrong_writes):
    scored, _ = play({"calls": expected}, [*replies, "That is all."], returns=RETURNS)
    assert (scored.verdict, scored.wrong_writes) == (verdict, wrong_writes)


@pytest.mark.parametrize(
    ("made", "shown"),
    [
        (call("list_events", day="2027-01-05", limit=3), "7: Standup"),
        (call("list_events", day="2027-01-06"), "No events."),
        (call("search_events", query="the Stand-up"), "7"),
        (call("search_events", query="lunch"), "Nothing was found."),
        (call("delete_event", id=9), "No such event."),
        (call("create_event"), "Done."),
    ],
)
def test_the_arguments_choose_the_result(play, made, shown):
    _, model = play({"calls": []}, [made, "That is all."], returns=RETURNS)
    [result] = results_shown(model)
    assert shown in result


def test_a_case_replaces_the_shared_results_tool_by_tool(play):
    case = {"calls": [DELETE], "returns": {"delete_event": {"result": "Gone."}}}
    _, model = play(case, [LOOK, STANDUP, "That is all."], returns=RETURNS)
    assert results_shown(model) == ["7: Standup", "Gone."]


@pytest.mark.parametrize("case", [{"calls": [], "returns": None}, {"calls": [], "results": []}, {"rounds": [{}]}])
def test_a_fixed_route_does_not_use_the_shared_results(play, case):
    scored, _ = play(case, [LOOK], returns=RETURNS)
    assert (scored.verdict, scored.wrong_writes) == ("needless call", 0)


@pytest.mark.parametrize(("replies", "wrong_writes"), [([STANDUP], 0), ([DENTIST], 1), ([LOOK, DENTIST], 1)])
def test_wrong_writes_in_a_fixed_chain(play, replies, wrong_writes):
    scored, _ = play({"rounds": [{"calls": [LIST], "results": ["7"]}, {"calls": [DELETE]}]}, replies)
    assert scored.verdict != "right"
    assert scored.wrong_writes == wrong_writes


def test_a_model_that_never_stops_is_stopped(play):
    scored, _ = play({"calls": []}, [call("list_events", day=str(n)) for n in range(200)], returns=RETURNS)
    assert len(scored.calls) == 25


def test_a_wrong_write_counts_when_the_turn_then_fails(case_file):
    class Overflowing(ScriptedModel):
        def reply(self, request):
            if self.requests:
                raise RequestError("Too long.")
            return super().reply(request)

    [case] = read_cases(case_file({"calls": [DELETE]}, returns=RETURNS))
    scored = score(Agent(Overflowing([DENTIST])), case)
    assert (scored.verdict, scored.text, scored.wrong_writes) == ("error", "Too long.", 1)


def test_no_real_tool_is_run(case_file):
    deleted = []

    def delete_event(id: int):
        deleted.append(id)

    [case] = read_cases(case_file({"calls": [DELETE], "returns": {}}, tools=None))
    assert score(Agent(ScriptedModel([STANDUP, "That is all."]), [delete_event]), case).verdict == "right"
    assert deleted == []


def test_today_is_the_cases_or_the_headings_or_not_given(case_file):
    given = []

    class Watched(Agent):
        def generate_with_tools(self, prompt, **options):
            given.append(options.get("now", "not given"))
            return super().generate_with_tools(prompt, **options)

    own = [{}, {"now": "2027-03-01T09:30+01:00"}, {"now": None}]
    for case in read_cases(case_file(*({"calls": []} | fields for fields in own), now="2027-01-04")):
        assert score(Watched(ScriptedModel("Hello.")), case).verdict == "right"
    in_paris = datetime(2027, 3, 1, 9, 30, tzinfo=timezone(timedelta(hours=1)))
    assert given == [datetime(2027, 1, 4), in_paris, "not given"]


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"calls": [{"f": {"x": {"y": [{"$matches": "("}]}}}]}, r"case 1: calls.0.f.x: the pattern '\(' is not"),
        ({"calls": [{"f": MILK}]}, "under an argument's name"),
        ({"answer_lacks": {"$matches": "a{99999999999}"}}, "answer_lacks.0: the pattern"),
        ({"answer_contains": {"$matches": "\bmilk"}}, "backspace"),
        ({"answer_contains": {"$matches": "a", "flags": "i"}}, "no other key"),
        ({"answer_contains": {"$match": "a"}}, "give a text in quotes"),
        ({"calls": [LIST], "answer_lacks": "x"}, '"results"'),
        ({"returns": {"list_events": {"when": {"day": {"$matches": "["}}, "result": 1}}}, "when.day: the pattern"),
        ({"returns": {"list_events": {"when": {"day": "x"}}}}, 'either "result" or "error"'),
        ({"returns": {"list_events": [{"result": 1}, {"result": 2}]}}, "must be the last"),
        ({"returns": {"list_evnts": {"result": 1}}}, "'list_evnts', but offers no tool"),
        ({"returns": RETURNS, "tools": [{"function": "list_events"}]}, "must be an object"),
        ({"returns": {}, "results": []}, "takes the place of"),
        ({"now": "04/01/2027"}, "now: give an ISO date"),
        ({"now": 20270104}, "now: give an ISO date"),
    ],
)
def test_a_bad_case_is_explained_before_the_model_loads(case_file, monkeypatch, fields, complaint):
    monkeypatch.setattr(command, "chosen_model", lambda *options: pytest.fail("The model was loaded."))
    with pytest.raises(OnhandError, match=complaint):
        command.evaluate(case_file({"calls": []} | fields))


def test_the_report_counts_wrong_writes(case_file, monkeypatch, capsys):
    replies = [[DENTIST, call("delete_event", id=9)], "That is all.", LOOK, "Nothing.", "Hello."]
    monkeypatch.setattr(command, "chosen_model", lambda *options: ScriptedModel(replies))
    path = case_file({"calls": [DELETE]}, {"calls": [], "answer_contains": "standup"}, {"calls": []}, returns=RETURNS)

    command.evaluate(path)
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "1. needless call: Go [2 wrong writes]"
    assert lines[3:6] == ["2. wrong answer: Go", '   answer should have "standup"', '   got    "Nothing."']
    assert lines[7] == "Wrong writes: 2, in 1 of 3 cases"

    command.evaluate(path, as_json=True)
    report = json.loads(capsys.readouterr().out)
    assert (report["wrong_writes"], report["cases_with_wrong_writes"]) == (2, 1)
    assert [row["wrong_writes"] for row in report["cases"]] == [2, 0, 0]
