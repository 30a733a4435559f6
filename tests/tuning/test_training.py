import json
from datetime import datetime
from random import Random
from typing import Literal

import numpy as np
import pytest
from safetensors.numpy import save_file

from onhand import Agent, LocalModel
from onhand.backends.base import Part
from onhand.backends.loading import shared_weights
from onhand.errors import TuningError
from onhand.testing import ScriptedModel, call
from onhand.tuning.lessons import Lesson
from onhand.tuning.packs import ROOT, Pack, packs_of
from onhand.weights import library, locate
from onhand.weights.adapters import adaptable, merge
from tests.support.tiny import BACKENDS, tokens, write_folder

torch = pytest.importorskip("torch", reason="needs the extra `tune`")

from onhand.tuning import trainer  # noqa: E402
from onhand.tuning.network import Network  # noqa: E402

GRANITE = {"model_type": "granite", "residual_multiplier": 0.5, "embedding_multiplier": 2, "logits_scaling": 2}
GRANITE |= {"attention_multiplier": 0.1}


def ring(bell: Literal["big", "small"]) -> str:
    """Ring a bell."""


def branching_pack():
    """Two texts that part after five tokens."""
    parents = [ROOT, *range(9), 4, 10, 11]
    return Pack(tokens(1, 20), tokens(2, 13), parents, [(9, 5, 1.0), (12, 6, 1.0)])


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("settings", [{}, GRANITE, {"attention_bias": True}], ids=["llama", "granite", "biases"])
def test_a_back_end_gives_the_logits_that_the_trainer_had(tmp_path, backend, settings):
    write_folder(tmp_path / "m", num_hidden_layers=3, **settings)
    base, pack = locate(tmp_path / "m"), branching_pack()
    torch.manual_seed(0)
    network = Network(adaptable(base), torch.device("cpu"), torch.float32)
    with torch.no_grad():
        plain = network(pack).numpy()
        for name, parameter in network.named_parameters():
            if name.endswith(".up"):
                parameter.normal_(0, 0.2)
        expected = network(pack).numpy()
    tuned = library.add_tuned("mine", lambda target: merge(base, network.adapter(), target))
    runner = shared_weights(tuned, backend).result().new_runner()
    for row, branch in enumerate([pack.tokens[:10], pack.tokens[:5] + pack.tokens[10:]]):
        runner.rewind(0, 0)
        text = pack.prefix + branch
        [logits] = runner.evaluate([Part(0, text, [len(text) - 1])])
        assert np.abs(logits - expected[row]).mean() < np.abs(plain[row] - expected[row]).mean() / 5


def test_a_pack_holds_the_very_prompt_and_reply_of_a_guarded_turn(real_model, monkeypatch):
    def book(day: str) -> str:
        """Book a day."""
        return "Booked."

    prompts, build = [], real_model._prompter.build
    monkeypatch.setattr(real_model._prompter, "build", lambda *given: prompts.append(build(*given)) or prompts[-1])
    agent, now = Agent(real_model, [book]), datetime(2027, 1, 4)
    result = agent.generate_with_tools("Book tomorrow", now=now)
    first_prompt, last_prompt = prompts[0].tokens, prompts[-1].tokens
    [pack] = packs_of(real_model, [Lesson(tuple(agent.tools), tuple(result.messages), now)], 1000, Random(0))

    text = real_model._vocabulary.decode
    assert "[tomorrow = 2027-01-05]" in text(pack.tokens) and "Book a day" in text(pack.prefix)
    assert (pack.prefix + pack.tokens)[: len(last_prompt)] == last_prompt
    assert len(pack.prefix) + pack.targets[0][0] + 1 == len(first_prompt)
    written = '<tool_call>\n{"name": "book", "arguments": {"day": "2027-01-05"}}\n</tool_call>'
    assert text([token for _, token, _ in pack.targets]) == f"{written}<|end_of_text|>{result.text}<|end_of_text|>"


def test_training_that_is_interrupted_goes_on_to_the_same_adapter(tiny_imported, tmp_path, monkeypatch):
    file, packs = adaptable(tiny_imported), [branching_pack()] * 6
    whole = trainer.train(file, packs, tmp_path / "whole.pt")
    step, steps = trainer._step, []

    def interrupted_once(*given):
        steps.append(given)
        if len(steps) == 4:
            raise KeyboardInterrupt
        return step(*given)

    monkeypatch.setattr(trainer, "_step", interrupted_once)
    monkeypatch.setattr(trainer, "_REPORT_SECONDS", -1)
    with pytest.raises(KeyboardInterrupt):
        trainer.train(file, packs, tmp_path / "parts.pt")
    resumed = trainer.train(file, packs, tmp_path / "parts.pt")
    assert len(steps) == 7
    for name, change in whole.items():
        assert np.abs(change.up).max() > 0
        np.testing.assert_allclose(resumed[name].up, change.up, atol=1e-5)


def test_too_little_memory_is_found_before_training(tiny_imported, monkeypatch):
    monkeypatch.setattr(trainer, "_device", lambda: torch.device("cpu"))
    monkeypatch.setattr(trainer, "free_memory", lambda: 100_000_000)
    with pytest.raises(TuningError, match=r"needs about 0\.5 GB of memory, and 0\.1 GB is free"):
        trainer.check_memory(adaptable(tiny_imported), [branching_pack()])


def write_cases(file, bell_of):
    [tool] = Agent(ScriptedModel([]), [ring]).tools
    cases = [{"user": f"Now {number}", "calls": [{"ring": {"bell": bell_of(number)}}]} for number in range(20)]
    file.write_text(json.dumps({"tools": [tool.to_dict()], "cases": cases}))
    return file


@pytest.fixture
def base(tmp_path):
    """Its layers add little, so that a few steps of training outweigh them."""
    weights = write_folder(tmp_path / "base", num_hidden_layers=3)
    for name in weights:
        if name.endswith(("o_proj.weight", "down_proj.weight")):
            weights[name] *= 0.02
    save_file(weights, tmp_path / "base/model.safetensors")
    return tmp_path / "base"


def test_a_tuned_model_is_installed_by_name_and_runs_on_both_back_ends(onhand, base, tmp_path, home):
    cases = write_cases(tmp_path / "cases.json", lambda number: "big")
    command = ("tune", cases, "--name", "Bells", "--model", base, "--passes", 40)
    tuned = onhand(*command)
    assert tuned.stdout.splitlines() == [
        "Before: 0 of 4 right, wrong writes: 0",
        "After:  4 of 4 right, wrong writes: 0",
        "Bells is installed. Use it with --model Bells, or Agent('Bells').",
    ], tuned.stderr
    assert "min left" in tuned.stderr
    assert not list(home.glob("tuning/*/*"))
    for backend in BACKENDS:
        result = Agent(LocalModel("bells", backend=backend), [ring]).generate_with_tools("Now 77", auto_execute=False)
        assert result.tool_calls[0].repeats(call("ring", bell="big"))
    assert "--replace" in onhand(*command).stderr
    assert "Bells " in onhand("models", "list").stdout
    assert onhand("models", "rm", "bells").stdout == "Removed Bells.\n"


def test_a_model_that_is_no_better_is_not_installed(onhand, base, tmp_path):
    cases = write_cases(tmp_path / "cases.json", lambda number: "small")
    tuned = onhand("tune", cases, "--name", "bells", "--model", base, "--passes", 1)
    assert tuned.returncode == 1 and "no better" in tuned.stderr
    assert library.find_installed("bells") is None


@pytest.mark.parametrize(("name", "words"), [("../up", "cannot name a model"), ("smollm2-135m", "is taken")])
def test_a_bad_name_is_refused_before_any_model_is_fetched(onhand, hub, tmp_path, name, words):
    refused = onhand("tune", write_cases(tmp_path / "cases.json", str), "--name", name)
    assert words in refused.stderr and hub.requests == 0
