"""Several jobs at once. Waiting is counted in batches, not in seconds."""

import random

import pytest

from onhand import ModelError
from onhand.engine import model_thread, scheduler
from onhand.engine.jobs import Proposal
from onhand.engine.prefixes import Source
from tests.support.engine import Engine, at_once
from tests.support.tiny import tokens


def test_jobs_that_arrive_together_read_their_prefix_once_and_share_batches(weights):
    engine, toolbox = Engine(weights), tokens(0, 300)
    prompts, reply = [toolbox + tokens(seed, 20) for seed in range(1, 13)], tokens(99, 10)
    with at_once():
        futures = [engine.start(prompt, reply, shared=300) for prompt in prompts]
    for future, prompt in zip(futures, prompts, strict=True):
        engine.check(future, prompt + reply)
    assert sum(map(sum, engine.batches)) <= 300 + 12 * 30
    assert max(map(len, engine.batches)) == min(scheduler.MOST_RUNNING, engine.cache.most_in_use)


def test_any_mix_of_jobs_gets_the_logits_that_each_would_alone(weights):
    engine, generator, started = Engine(weights), random.Random(1), []
    toolboxes = [tokens(seed, 150) for seed in range(3)]
    with at_once():
        for seed in range(3, 40):
            prompt = generator.choice(toolboxes) + tokens(seed, generator.choice([1, 20, 300]))
            reply = tokens(-seed, generator.choice([0, 3, 25]))
            started.append((engine.start(prompt, reply, shared=150), prompt + reply))
    for future, sequence in started:
        engine.check(future, sequence)


def test_a_short_request_ends_before_a_long_prompt_and_a_long_reply(weights):
    engine = Engine(weights)
    with at_once():
        long_prompt = engine.start(tokens(0, 2000))
        long_reply = engine.start(tokens(1, 10), tokens(2, 200))
        short = engine.start(tokens(3, 10), tokens(4, 5))
    assert short.result(60)[2] < 12 < min(long_prompt.result(60)[2], long_reply.result(60)[2])


def test_jobs_that_outgrow_memory_together_take_turns(weights, monkeypatch):
    monkeypatch.setattr(scheduler, "_SPARE_TOKENS", 0)
    engine = Engine(weights, context_size=200)
    prompts, reply = [tokens(seed, 80) for seed in range(2)], tokens(9, 60)
    with at_once():
        futures = [engine.start(prompt, reply) for prompt in prompts]
    for future, prompt in zip(futures, prompts, strict=True):
        engine.check(future, prompt + reply)
    assert 0 < engine.batches.count([1, 1]) <= 20


def test_a_cancelled_job_gets_no_further_batch(weights):
    engine = Engine(weights)
    with at_once():
        leaving = engine.start(tokens(0, 2000))
        model_thread.submit(leaving.cancel)
    engine.ask(tokens(1, 5))
    assert sum(map(sum, engine.batches)) <= 256 + 5


def test_a_job_that_fails_takes_no_other_with_it(weights):
    def failing():
        yield Proposal(Source([1, 2]), [1, 2], rows=[0])
        raise ModelError("Broken.")

    engine = Engine(weights)
    with at_once():
        sound = engine.start(tokens(0, 5), tokens(1, 9))
        broken = engine.scheduler.submit(failing())
    with pytest.raises(ModelError, match="Broken"):
        broken.result(60)
    engine.check(sound, tokens(0, 5) + tokens(1, 9))


@pytest.mark.parametrize("weights", ["onnx"], indirect=True)
@pytest.mark.parametrize("next_comes", ["a small request", "nothing"])
def test_memory_returns_after_a_large_request(weights, monkeypatch, next_comes):
    monkeypatch.setattr(scheduler, "_LARGE_CACHE_SECONDS", 0 if next_comes == "nothing" else 600)
    engine = Engine(weights, parking_bytes=0, context_size=8192)
    usual = engine.cache._runner._cells.buffers.nbytes
    engine.start(tokens(0, 4000)).result(60)
    model_thread.submit(int).result()
    if next_comes == "nothing":
        engine.scheduler._idle_timer.join()
    else:
        assert engine.cache._runner._cells.buffers.nbytes > 3 * usual
        engine.ask(tokens(1, 5))
    model_thread.submit(int).result()
    assert engine.cache._runner._cells.buffers.nbytes == usual
