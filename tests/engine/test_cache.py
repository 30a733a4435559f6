"""Whatever the cache reuses, the logits must be those of evaluating the prompt afresh."""

import random
import threading

from onhand.backends.base import Interrupted
from onhand.engine.snapshots import Snapshots
from tests.support.engine import Engine
from tests.support.tiny import tokens


def test_any_order_of_extending_rewinding_and_switching(weights):
    engine, generator, prompts = Engine(weights, 2**20), random.Random(3), [tokens(0, 40)]
    for seed in range(1, 50):
        earlier = generator.choice(prompts[-4:])
        kept = generator.choice([len(earlier), len(earlier) - 2, generator.randrange(len(earlier))])
        prompts.append((earlier[:kept] + tokens(seed, generator.choice([1, 3, 30, 200, 500])))[:1200])
        engine.ask(prompts[-1], shared=generator.randrange(len(prompts[-1])))


def test_a_shared_prefix_and_an_interleaved_conversation_are_reused(weights):
    engine, shared = Engine(weights), tokens(0, 100)
    first = shared + tokens(1, 200)
    assert engine.ask(first, shared=100) == 0
    assert engine.ask(shared + tokens(2, 50), shared=100) == 100
    assert engine.ask(first + tokens(3, 5)) >= 292


def test_the_same_prompt_twice_still_gives_logits(weights):
    engine = Engine(weights)
    engine.ask(tokens(0, 50))
    assert 42 <= engine.ask(tokens(0, 50)) < 50


def test_a_batch_that_is_interrupted_at_its_end_leaves_nothing_wrong(weights):
    engine = Engine(weights, 0)
    engine.ask(tokens(0, 50))
    runner = engine.cache._runner
    evaluate = runner.evaluate

    def interrupted_once(parts):
        runner.evaluate = evaluate
        evaluate(parts)
        raise Interrupted

    runner.evaluate = interrupted_once
    engine.ask(tokens(0, 50) + tokens(1, 600))


def test_each_audience_reuses_only_its_own_in_memory_and_on_disk(weights, tmp_path):
    engine, prompt = Engine(weights, snapshots=Snapshots(tmp_path, "test")), tokens(0, 300)
    options = {"shared": 200, "may_store": True}
    assert engine.ask(prompt, audience="app", **options) == 0
    assert engine.ask(prompt, audience="api", **options) == 0
    assert engine.ask(prompt, audience="app", **options) >= 200
    for thread in threading.enumerate():
        if "_write" in thread.name:
            thread.join()
    later = Engine(weights, snapshots=Snapshots(tmp_path, "test"))
    assert later.ask(prompt, audience="other", **options) == 0
    assert later.ask(prompt, audience="app", **options) == 200
