import json

import pytest

from onhand import Agent, OnhandError
from onhand.evaluation.cases import Case, read_cases
from onhand.evaluation.scoring import judge, score
from onhand.testing import ScriptedModel, call
from tests.support import CASES
from tests.support.serving import function

EITHER, OSLO = {"f": {"city": ["Oslo", "Rome"], "unit": ["", "c"]}}, {"f": {"city": ["Oslo"]}}


@pytest.mark.parametrize(
    ("calls", "expected", "verdict"),
    [
        ([], [], "right"),
        ([call("f", city="Oslo"), call("f", city="Rome", unit="c")], [EITHER, OSLO], "right"),
        ([call("f", at={"x": 1}, n=2.0)], [{"f": {"at": [{"x": [1], "y": [""]}], "n": [2]}}], "right"),
        ([call("f", city="Oslo", extra=1)], [OSLO], "wrong arguments"),
        ([call("f", city="oslo")], [OSLO], "wrong arguments"),
        ([call("f")], [OSLO], "wrong arguments"),
        ([call("f", n=True)], [{"f": {"n": [1]}}], "wrong arguments"),
        ([call("g")], [OSLO], "wrong tool"),
        ([call("f", city="Oslo")] * 2, [OSLO], "needless call"),
        ([call("f", city="Oslo")], [OSLO, EITHER], "missed call"),
    ],
)
def test_verdicts(calls, expected, verdict):
    assert judge(calls, expected) == verdict


@pytest.mark.parametrize(
    ("last", "verdict"), [("It is TEN.", "right"), ("No idea.", "wrong answer"), (call("g"), "needless call")]
)
def test_a_chain_gets_the_result_meant_for_each_call(last, verdict):
    rounds = [{"calls": [OSLO, {"g": {}}], "results": ["cold", {"n": 5}]}, {"calls": [{"g": {}}], "results": [10]}]
    case = Case(user="Go", tools=[function("f"), function("g")], rounds=rounds, answer_contains="ten")
    model = ScriptedModel([[call("g"), call("f", city="Oslo")], call("g"), last])
    assert score(Agent(model), case).verdict == verdict
    assert [it.content for it in model.requests[1].messages[-2:]] == ['{"n": 5}', "cold"]


def test_json_and_json_lines_read_alike_however_they_are_saved(tmp_path):
    turns = json.loads((CASES / "turns.json").read_text())
    lines = [json.dumps(it) for it in ({"tools": turns["tools"]}, *turns["cases"])]
    (tmp_path / "a.jsonl").write_text("\n\n".join(lines), "utf-8-sig", newline="\r\n")
    assert read_cases(tmp_path / "a.jsonl") == read_cases(CASES / "turns.json")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "no cases"),
        ('// mine\n{"user": "a", "calls": []}', "no comments"),
        ('```json\n{"user": "a", "calls": []}\n```', "Markdown fence"),
        ('{"user": "a", "calls": [],\n}', "comma"),
        ("{“user”: 1}", "straight double quotes"),
        ('{"user": "C:\\Users"}', "backslash twice"),
        ("[" * 200_000, "nested too deeply"),
        ('{"user": "a", "calls": []}\n{"user": }', "line 2"),
        ('{"user": "a", "call": []}', "case 1: call"),
        ('{"user": "a"}', 'needs either "calls"'),
        ('{"user": "a", "calls": [{"f": {}}], "answer_contains": "x"}', '"results"'),
    ],
    ids=lambda it: it[:20],
)
def test_a_bad_file_is_explained(tmp_path, text, complaint):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(OnhandError, match=complaint):
        read_cases(tmp_path / "a.json")


def test_the_command_lists_failures_and_holds_to_a_pass_mark(onhand, real_path, tmp_path):
    tools = [function("get_weather", "Get the current weather for a city.", city={"type": "string"})]
    cases = [{"user": "Weather in Oslo?", "calls": [{"get_weather": {"city": it}}]} for it in ("Oslo", "Bergen")]
    (tmp_path / "a.json").write_text(json.dumps({"tools": tools, "cases": cases}))
    failed = onhand("eval", tmp_path / "a.json", "--model", real_path, "--pass-mark", 80)
    assert failed.returncode == 1
    assert "2. wrong arguments" in failed.stdout and "1 of 2 right (50%)" in failed.stdout
    passed = onhand("eval", tmp_path / "a.json", "--model", real_path, "--pass-mark", 50, "--json")
    assert (passed.returncode, json.loads(passed.stdout)["verdicts"]) == (0, {"right": 1, "wrong arguments": 1})
