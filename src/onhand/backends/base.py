"""What the engine asks of a back end."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

BackendName = Literal["onnx", "llama.cpp"]
Logits = NDArray[np.float32]
State = NDArray[np.uint8]
"""A copy of one sequence's KV cache. Only the back end that made it can read it."""

MOST_BATCH_TOKENS = 1024
FIRST_CAPACITY = 1024
"""How many tokens a KV cache has room for before it first grows."""


class Interrupted(Exception):
    """An evaluation was stopped by `Runner.interrupt`."""


class Part(NamedTuple):
    """One sequence's share of a batch."""

    slot: int
    tokens: Sequence[int]
    rows: Sequence[int] = ()
    """The indexes in `tokens` of those whose logits are wanted, in rising order."""
    following: int = 0
    """How many more tokens of the same prompt will come in later batches."""


class BatchCosts(NamedTuple):
    """The time that a batch takes, in any unit."""

    lone: float
    """A batch of one token, for which runtimes have kernels of their own."""
    batch: float
    """Any other batch, before its tokens are counted."""
    token: float
    row: float
    """Each row of logits after the first."""


class Pieces(NamedTuple):
    texts: list[bytes]
    """Each token's bytes, by id."""
    controls: list[int]
    added: list[int]
    """The added tokens that are not control tokens."""


class Runner(Protocol):
    """A KV cache that holds a sequence in each of its numbered slots, and the means to extend them."""

    slots: int

    def evaluate(self, parts: Sequence[Part]) -> list[Logits]:
        """Append each part to its slot, and return all their rows, which stay valid until the runner is next used.

        If this raises, the slots must be rewound.
        """

    def interrupt(self) -> None:
        """From any thread: have the evaluation that is under way, if any, raise `Interrupted`."""

    def fork(self, source: int, target: int, length: int) -> None:
        """Let an empty slot share the first tokens of another, without a copy."""

    def rewind(self, slot: int, length: int) -> bool:
        """Keep this many tokens. False if the model cannot go back so far, though it can always go back to none."""

    def oldest(self, slot: int) -> int:
        """The first position that every layer still holds."""

    def state_size(self, slot: int) -> int: ...

    def save(self, slot: int) -> State: ...

    def restore(self, slot: int, state: State, length: int) -> bool:
        """Fill an empty slot from a state of `length` tokens. False if the state cannot be used."""

    def shrink(self) -> None:
        """Give back memory that the slots no longer need."""


class Weights(Protocol):
    """A loaded model and its tokenizer."""

    backend: BackendName
    path: Path
    """The model's GGUF."""
    identity: str
    """All that a saved state depends on, but for its tokens."""
    threads: int
    on_gpu: bool
    size: int
    trained_context: int
    recurrent: bool
    window: int
    """How far back sliding-window layers look, or 0."""
    usual_costs: BatchCosts
    """What to assume until this machine's have been measured."""
    bos: int
    eos: int
    adds_bos: bool

    @property
    def fingerprint(self) -> str:
        """The same for the same weights on either back end."""

    @property
    def bytes_per_token(self) -> int:
        """In the KV cache."""

    def new_runner(self) -> Runner: ...

    def chat_template(self, name: str | None = None) -> str | None: ...

    def setting(self, key: str) -> str:
        """One of the GGUF's short settings for its tokenizer or for sampling, or nothing if it has none."""

    def tokenize(self, text: str) -> list[int]:
        """Any special token that is spelled in `text` becomes that token."""

    def pieces(self) -> Pieces: ...

    def ends_generation(self, token: int) -> bool: ...

    def close(self) -> None:
        """For the end of the process, once nothing is being evaluated."""


def grown_capacity(tokens: int) -> int:
    """Room for these tokens and some more, since growing a KV cache copies it."""
    return max(tokens * 5 // 4 + 256, FIRST_CAPACITY)
