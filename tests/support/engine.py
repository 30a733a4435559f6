"""Drive a scheduler with bare tokens."""

import threading
from contextlib import contextmanager

import numpy as np

from onhand.backends.base import Part
from onhand.engine import model_thread
from onhand.engine.cache import PrefixCache
from onhand.engine.jobs import Proposal
from onhand.engine.prefixes import Source
from onhand.engine.scheduler import Scheduler
from tests.support.tiny import ROUNDING


class Engine:
    def __init__(self, weights, parking_bytes=2**24, snapshots=None, context_size=2048):
        self.weights = weights
        self.cache = PrefixCache(weights, parking_bytes, snapshots)
        self.scheduler = Scheduler(lambda: self.cache, context_size, weights.usual_costs)
        self.batches = []
        """The sizes of each batch's parts."""
        extend = self.cache.extend

        def recording(extensions):
            self.batches.append([len(extension.tokens) for extension in extensions])
            return extend(extensions)

        self.cache.extend = recording

    def start(self, prompt, reply=(), shared=0, may_store=False, audience=""):
        """A future of the last logits, how much of the prompt was reused, and how many batches had been run by then."""

        def work():
            source = Source(prompt, lambda: shared, may_store, audience)
            for length in range(len(reply) + 1):
                evaluation = yield Proposal(source, [*prompt, *reply[:length]], rows=[0])
            return evaluation.rows[0].copy(), evaluation.reused, len(self.batches)

        return self.scheduler.submit(work())

    def check(self, future, sequence):
        """Returns how much was reused."""
        logits, reused, _ = future.result(60)
        runner = self.weights.new_runner()
        for start in range(0, len(sequence), 512):
            chunk = sequence[start : start + 512]
            [fresh] = runner.evaluate([Part(0, chunk, [len(chunk) - 1])])
        np.testing.assert_allclose(logits, fresh, atol=ROUNDING)
        return reused

    def ask(self, prompt, **options):
        return self.check(self.start(prompt, **options), prompt)


@contextmanager
def at_once():
    """What is submitted within this arrives together."""
    gate = threading.Event()
    model_thread.submit(gate.wait)
    try:
        yield
    finally:
        gate.set()
