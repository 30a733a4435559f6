"""Whatever the cache reuses, the logits must be those of evaluating the prompt afresh."""

import random

import numpy as np
import pytest

from onhand.engine import cache as cache_module
from onhand.engine.cache import PrefixCache, Source
from onhand.engine.llama import Context, Interrupt, Interrupted, Weights
from onhand.engine.snapshots import Snapshots
from tests.support.tiny import WINDOW, write_gguf


@pytest.fixture(scope="module", params=["llama", "gemma3", "mamba", "lfm2"])
def weights(request, tmp_path_factory):
    loaded = Weights(write_gguf(tmp_path_factory.mktemp("tiny") / "m.gguf", request.param))
    assert loaded.recurrent == (request.param in ("mamba", "lfm2"))
    assert loaded.window == (WINDOW if request.param == "gemma3" else 0)
    return loaded


def ask(cache, weights, prompt, shared=0, may_store=False, audience=""):
    reused = cache.prepare(prompt, Source(prompt, lambda: shared, may_store, audience), Interrupt())
    [logits] = cache.extend(prompt[len(cache.tokens) :], Interrupt())
    fresh = Context(weights, 2048, 1)
    np.testing.assert_allclose(logits, fresh.evaluate(prompt, Interrupt())[0], atol=0.05)
    return reused


def tokens(seed, count):
    return random.Random(seed).choices(range(256), k=count)


def test_any_order_of_extending_rewinding_and_switching(weights, monkeypatch):
    monkeypatch.setattr(cache_module, "_FIRST_CAPACITY", 256)  # so that it must grow
    cache, generator, prompts = PrefixCache(weights, 2048, 1, 2**20), random.Random(3), [tokens(0, 40)]
    for seed in range(1, 50):
        earlier = generator.choice(prompts[-4:])
        kept = generator.choice([len(earlier), len(earlier) - 2, generator.randrange(len(earlier))])
        prompts.append((earlier[:kept] + tokens(seed, generator.choice([1, 3, 30, 200, 500])))[:1200])
        ask(cache, weights, prompts[-1], generator.randrange(len(prompts[-1])))


def test_a_shared_prefix_and_an_interleaved_conversation_are_reused(weights):
    cache, shared = PrefixCache(weights, 2048, 1, 2**24), tokens(0, 100)
    first = shared + tokens(1, 200)
    assert ask(cache, weights, first, 100) == 0
    assert ask(cache, weights, shared + tokens(2, 50), 100) == 100
    assert ask(cache, weights, first + tokens(3, 5)) >= 292


def test_the_same_prompt_twice_still_gives_logits(weights):
    cache = PrefixCache(weights, 2048, 1, 2**24)
    ask(cache, weights, tokens(0, 50))
    assert 42 <= ask(cache, weights, tokens(0, 50)) < 50


def test_an_interrupted_evaluation_leaves_nothing_wrong(weights):
    cache, interrupt = PrefixCache(weights, 2048, 1, 0), Interrupt()
    ask(cache, weights, tokens(0, 50))
    interrupt.set()
    with pytest.raises(Interrupted):
        cache.extend(tokens(1, 600), interrupt)
    assert ask(cache, weights, tokens(0, 50) + tokens(1, 600)) <= 50


def test_each_audience_reuses_only_its_own_in_memory_and_on_disk(weights, tmp_path):
    cache = PrefixCache(weights, 2048, 1, 2**24, Snapshots(tmp_path, "test"))
    prompt = tokens(0, 300)
    assert ask(cache, weights, prompt, 200, True, "app") == 0
    assert ask(cache, weights, prompt, 200, True, "api") == 0
    assert ask(cache, weights, prompt, 200, True, "app") >= 200
