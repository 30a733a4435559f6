"""What every back end must do, whatever else is in its cache or its batch."""

import random
import threading

import numpy as np
import pytest

from onhand.backends.base import FIRST_CAPACITY, Interrupted, Part
from onhand.backends.loading import shared_weights
from onhand.engine.vocabulary import Vocabulary
from onhand.weights import locate
from tests.support.tiny import BACKENDS, ROUNDING, tokens, write_folder


def last_row(runner, slot, sequence):
    return runner.evaluate([Part(slot, sequence, [len(sequence) - 1])])[0].copy()


def afresh(weights, sequence):
    return last_row(weights.new_runner(), 0, sequence)


def test_logits_do_not_depend_on_the_rest_of_the_batch(weights):
    sequences = [tokens(seed, count) for seed, count in enumerate([1, 40, 7])]
    runner = weights.new_runner()
    rows = runner.evaluate([Part(slot, it, range(len(it))) for slot, it in enumerate(sequences)])
    alone = [afresh(weights, it[: end + 1]) for it in sequences for end in range(len(it))]
    np.testing.assert_allclose(rows, alone, atol=ROUNDING)


def test_any_order_of_forking_rewinding_saving_and_growing(weights):
    runner, generator = weights.new_runner(), random.Random(5)
    held = [[] for _ in range(5)]
    most_held = 0
    for seed in range(60):
        slot, other = generator.sample(range(5), 2)
        action = generator.choice(["fork", "rewind", "restore", "shrink"])
        if action == "rewind":
            del held[slot][generator.randint(0, len(held[slot])) :]
            assert runner.rewind(slot, len(held[slot]))
        elif action == "shrink":
            runner.shrink()
        elif held[other]:
            runner.rewind(slot, 0)
            if action == "fork":
                held[slot] = held[other][: generator.randint(1, len(held[other]))]
                runner.fork(other, slot, len(held[slot]))
            else:
                held[slot] = held[other].copy()
                assert runner.restore(slot, runner.save(other), len(held[slot]))
        more = tokens(seed, generator.choice([1, 5, 200]))
        held[slot] += more
        np.testing.assert_allclose(last_row(runner, slot, more), afresh(weights, held[slot]), atol=ROUNDING)
        most_held = max(most_held, sum(map(len, held)))
    assert most_held > FIRST_CAPACITY


def test_a_state_that_is_cut_short_is_refused(weights):
    runner = weights.new_runner()
    last_row(runner, 0, tokens(0, 20))
    assert not runner.restore(1, runner.save(0)[:-64].copy(), 20)


@pytest.mark.parametrize("backend", BACKENDS)
def test_an_evaluation_can_be_interrupted_and_the_next_is_right(real_path, backend):
    weights = shared_weights(real_path, backend).result()
    runner, is_over = weights.new_runner(), threading.Event()

    def keep_interrupting():
        while not is_over.wait(0.001):
            runner.interrupt()

    interrupter = threading.Thread(target=keep_interrupting)
    interrupter.start()
    with pytest.raises(Interrupted):
        runner.evaluate([Part(0, tokens(0, 900))])
    is_over.set()
    interrupter.join()
    runner.rewind(0, 0)
    np.testing.assert_allclose(last_row(runner, 0, tokens(1, 5)), afresh(weights, tokens(1, 5)), atol=ROUNDING)


GRANITE = {"model_type": "granite", "attention_multiplier": 0.1, "embedding_multiplier": 3, "logits_scaling": 2}
GRANITE["residual_multiplier"] = 0.4


@pytest.mark.parametrize(
    "settings",
    [GRANITE, GRANITE | {"position_embedding_type": "nope"}, {"attention_bias": True, "mlp_bias": True}],
    ids=["granite", "no positions", "biases"],
)
def test_the_back_ends_compute_the_same_model(tmp_path, settings):
    write_folder(tmp_path / "m", num_hidden_layers=2, **settings)
    onnx, llama = (shared_weights(locate(tmp_path / "m"), it).result() for it in BACKENDS)
    ours, theirs = afresh(onnx, tokens(0, 30)), afresh(llama, tokens(0, 30))
    assert np.abs(ours - theirs).mean() < theirs.std() / 8


def test_the_back_ends_have_the_same_vocabulary_and_nearly_the_same_odds(real_path):
    onnx, llama = (shared_weights(real_path, it).result() for it in BACKENDS)
    assert onnx.pieces().texts == llama.pieces().texts and onnx.fingerprint == llama.fingerprint
    assert Vocabulary(onnx).reserved == Vocabulary(llama).reserved
    assert Vocabulary(onnx).ends <= Vocabulary(llama).ends and onnx.eos in Vocabulary(onnx).ends
    text = onnx.tokenize("The museum opens at 10:30 on Sundays. Tickets cost €12, and children under six go free.")

    def log_odds(weights):
        runner = weights.new_runner()
        rows = np.array(runner.evaluate([Part(0, text, range(len(text)))]), float)
        return rows - np.logaddexp.reduce(rows, axis=1, keepdims=True)

    ours, theirs = log_odds(onnx), log_odds(llama)
    assert (np.exp(theirs) * (theirs - ours)).sum(axis=1).mean() < 0.03


def test_a_long_prompt_can_be_saved_and_forked_part_of_the_way_through(weights):
    """llama.cpp reads it with another kind of attention, whose states are laid out differently."""
    runner, prompt = weights.new_runner(), tokens(0, 500)
    runner.evaluate([Part(0, prompt[:250], following=1000)])
    assert weights.backend == "onnx" or runner._flash
    runner.evaluate([Part(0, prompt[250:], following=750)])
    state = runner.save(0)
    runner.fork(0, 1, 500)
    assert runner.restore(2, state, 500)
    for slot in range(3):
        np.testing.assert_allclose(last_row(runner, slot, [7]), afresh(weights, [*prompt, 7]), atol=ROUNDING)
