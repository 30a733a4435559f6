from collections import Counter

import numpy as np
import pytest

from onhand.backends import machine
from onhand.engine.sampling import Sampler

LOGITS = np.log(np.array([0.1, 0.5, 0.3, 0.1], np.float32))


@pytest.mark.parametrize(
    ("options", "weights"),
    [
        ({}, [1, 5, 3, 1]),
        ({"temperature": 0}, [0, 1, 0, 0]),
        ({"temperature": 0.5}, [1, 25, 9, 1]),
        ({"top_k": 2}, [0, 5, 3, 0]),
        ({"top_p": 0.7}, [0, 5, 3, 0]),
        ({"min_p": 0.5}, [0, 5, 3, 0]),
        ({"decisive": frozenset([1])}, [0, 1, 0, 0]),
        ({"decisive": frozenset([2])}, [1, 5, 0, 1]),
    ],
)
def test_the_distribution(options, weights):
    sampler = Sampler(**{"temperature": 1, "seed": 0} | options)
    counts = Counter(sampler.pick(LOGITS) for _ in range(3000))
    assert [counts[token] / 3000 for token in range(4)] == pytest.approx(np.divide(weights, sum(weights)), abs=0.03)


def test_threads_and_memory_follow_a_containers_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    (tmp_path / "cpu.max").write_text("max 100000\n")
    assert machine.usable_cores() >= 1
    (tmp_path / "cpu.max").write_text("150000 100000\n")
    (tmp_path / "memory.max").write_text("1000000\n")
    assert (machine.usable_cores(), machine.free_memory()) == (1, 1_000_000)
