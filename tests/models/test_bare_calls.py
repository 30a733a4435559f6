"""A model with random weights is made to begin its reply in a certain way, and is then left to the grammar."""

import pytest

from onhand import Agent, LocalModel
from onhand.engine.sampling import Sampler
from tests.support import calls_of
from tests.support.tiny import ADDED, TEMPLATE, write_gguf

WITHOUT_MARKERS = (
    TEMPLATE.replace("<tool_call>\n", "").replace("\n</tool_call>", "").replace('arguments"', 'parameters"')
)
PLAIN = "{% for m in messages %}<|{{ m.role }}|>{{ m.content }}<|end|>{% endfor %}<|assistant|>"
each_template = pytest.mark.parametrize(
    "template", [TEMPLATE, WITHOUT_MARKERS, PLAIN], ids=["hermes", "llama", "plain"]
)


def ring(loudly: bool) -> str:
    return "rung"


def knock() -> str:
    return "knocked"


@pytest.fixture
def turn(tmp_path, monkeypatch):
    def run(template, wanted, **options):
        path = write_gguf(tmp_path / "m.gguf", template=template, added=[*ADDED, "<think>", "</think>"])
        model = LocalModel(path, drafts=False, review=False)
        script = model._vocabulary.encode_more(f"{wanted}<|end|>")
        first_sampler, pick = [], Sampler.pick

        def scripted(sampler, logits):
            first_sampler[:] = first_sampler or [sampler]
            return script.pop(0) if sampler is first_sampler[0] else pick(sampler, logits)

        monkeypatch.setattr(Sampler, "pick", scripted)
        options = {"auto_execute": False, "parallel_tool_calls": False, "max_tokens": 60} | options
        *events, done = Agent(model, [knock, ring]).stream("Go", **options)
        assert "".join(event.text for event in events if event.type == "text") == done.result.text
        return done.result

    return run


@each_template
@pytest.mark.parametrize(
    "wanted",
    ['{"name": "ring", "arguments": {"loudly": "very"}}', '\n[{"name":"ring",\n"parameters":{}}]', "[ring(loudly=3)]"],
)
def test_a_bare_call_becomes_a_valid_one(turn, template, wanted):
    result = turn(template, wanted)
    assert calls_of(result) in ([("ring", {"loudly": True})], [("ring", {"loudly": False})])
    assert (result.text, result.finish_reason) == ("", "tool_calls")


@each_template
@pytest.mark.parametrize(
    "wanted", ['{"name": "Ada", "arguments": {}}', '{"name": "ring", "size": 7}', '{"name": "ring"', "[ring]", "[1, 2]"]
)
def test_other_json_stays_text(turn, template, wanted):
    result = turn(template, wanted)
    assert (result.text, result.tool_calls) == (wanted, [])


def test_reasoning_before_a_bare_call_is_kept_and_not_repeated(turn):
    result = turn(TEMPLATE + "<think>", 'A knock will do.</think>\n{"name": "knock", "arguments": {}}')
    assert (calls_of(result), result.messages[-1].reasoning) == ([("knock", {})], "A knock will do.")


def test_where_no_call_is_allowed_the_answer_is_begun_again(turn):
    result = turn(TEMPLATE, '{"name": "knock", "arguments": {}}', tool_choice="none", seed=0)
    assert result.text and not result.text.startswith(("{", "[")) and not result.tool_calls
