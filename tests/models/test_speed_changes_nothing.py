"""Drafts, snapshots and reading ahead save time, and must not change what is written."""

import threading
from collections import Counter

import numpy as np
import pytest

from onhand import Agent, LocalModel, Message
from onhand.backends.base import BatchCosts
from onhand.engine.costs import Costs
from onhand.engine.drafting import Drafter, Guess, Step
from onhand.models import reply_writer
from onhand.models.base import Request
from onhand.server.app import create_app
from onhand.server.served import Served
from tests.support import calls_of
from tests.support.serving import function, serving
from tests.support.tiny import BACKENDS

TOOLS = [function("save_note", "Save a note, word for word. " * 12, text={"type": "string"})]
NOTE = 'Save this note: "The ferry to Mull leaves from the south pier at 9:40 on Tuesday"'


def snapshots_in(home):
    """Those of toolboxes, once they are written. The smallest file is the vocabulary."""
    for thread in threading.enumerate():
        if "_write" in thread.name:
            thread.join()
    return sorted((home / "snapshots").iterdir(), key=lambda it: it.stat().st_size)[1:]


def ask(path, prompt="Hi", system=None, history=(), **options):
    agent = Agent(LocalModel(path, **options), TOOLS, system)
    return agent.generate_with_tools(prompt, history=history, temperature=0, max_tokens=12, auto_execute=False)


@pytest.mark.parametrize("backend", BACKENDS)
def test_greedy_output_is_the_same_with_drafts_and_snapshots_on_or_off(real_path, home, backend):
    plain = ask(real_path, NOTE, backend=backend, drafts=False, snapshots=False)
    drafted = ask(real_path, NOTE, backend=backend)
    snapshots_in(home)
    restored = ask(real_path, NOTE, backend=backend)
    assert calls_of(plain) == calls_of(drafted) == calls_of(restored) != []
    assert drafted.usage.steps < plain.usage.steps
    assert (drafted.usage.cached_tokens, restored.usage.cached_tokens > 200) == (0, True)


def test_sampling_keeps_its_distribution_however_boldly_it_drafts(tiny_path, monkeypatch):
    a, b = LocalModel(tiny_path)._vocabulary.encode_text("ab")

    class Reckless:
        def __init__(self, *_):
            self.remember = len

        def __call__(self, *_):
            return [Guess(a, object(), 1.0)]

    def sample(drafts):
        model = LocalModel(tiny_path, drafts=drafts, threads=1)
        request = Request([Message("user", "Go")], temperature=2, max_tokens=3, logit_bias={a: 50, b: 50})
        replies = [list(model.reply(request)) for _ in range(600)]
        texts = Counter("".join(getattr(event, "text", "") for event in reply) for reply in replies)
        return texts, sum(reply[-1].usage.steps for reply in replies)

    generator = np.random.default_rng(0)
    monkeypatch.setattr(np.random, "default_rng", lambda _: generator)
    monkeypatch.setattr(reply_writer, "Guesses", Reckless)
    monkeypatch.setattr(Drafter, "worth", lambda _, steps, settled: min(len(steps), 3))
    (plain, plain_steps), (drafted, drafted_steps) = sample(drafts=False), sample(drafts=True)
    assert len(plain) > 3 and drafted_steps < plain_steps
    assert max(abs(plain[text] - drafted[text]) for text in plain | drafted) < 50


def test_a_snapshot_is_private_and_a_damaged_one_is_rebuilt(tiny_path, home):
    fresh = ask(tiny_path)
    [snapshot] = snapshots_in(home)
    assert (snapshot.stat().st_mode | snapshot.parent.stat().st_mode) & 0o077 == 0
    whole = snapshot.read_bytes()
    for damaged in (whole[:5000] + bytes(8) + whole[5008:], whole[:100], b""):
        snapshot.write_bytes(damaged)
        again = ask(tiny_path)
        assert (again.text, again.usage.cached_tokens, snapshots_in(home)) == (fresh.text, 0, [snapshot])
    assert ask(tiny_path).usage.cached_tokens > 400


def test_a_snapshot_holds_no_conversation_text(tiny_path, home):
    ask(tiny_path, "A secret")
    [snapshot] = snapshots_in(home)
    ask(tiny_path, "Another secret")
    ask(tiny_path, history=[Message("system", "Private facts")])
    with serving(create_app(Served(LocalModel(tiny_path)))) as client:
        messages = [{"role": "system", "content": "More facts"}, {"role": "user", "content": "Hi"}]
        client.post(
            "/v1/chat/completions", json={"messages": messages, "tools": TOOLS, "max_tokens": 1}
        ).raise_for_status()
    assert snapshots_in(home) == [snapshot]


def test_reading_ahead_leaves_little_for_the_request(tiny_path):
    agent = Agent(LocalModel(tiny_path, snapshots=False), TOOLS)
    agent.warm(NOTE[:60])
    agent.model._warming.result()
    result = agent.generate_with_tools(NOTE, temperature=0, max_tokens=12, auto_execute=False)
    assert result.usage.prompt_tokens - result.usage.cached_tokens < 30
    assert result.text == ask(tiny_path, NOTE).text


@pytest.mark.parametrize(("per_token", "drafted"), [(0.001, 4), (9.0, 0)])
def test_drafts_follow_the_machines_cost_curve(per_token, drafted):
    costs = Costs(BatchCosts(1, 1.45, 0.22, 0.1))
    for tokens in [1, 2, 1, 9, 20] * 40:
        costs.record(tokens, 1, 1 + per_token * tokens)
    assert Drafter([], costs).worth([Step(0, False, 0.7)] * 4, 1) == drafted
