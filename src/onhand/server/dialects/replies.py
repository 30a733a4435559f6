"""Fold a reply's events into blocks of reasoning, text and calls, for every dialect."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from onhand.errors import ModelError
from onhand.events import (
    ArgumentsDelta,
    CallReady,
    CallStarted,
    Notice,
    ReasoningDelta,
    ReplyEnd,
    ReplyEvent,
    Restart,
    TextDelta,
)
from onhand.messages import Intervention, ToolCall, Usage
from onhand.server.wires import Json

Kind = Literal["reasoning", "text", "call"]


@dataclass
class Block:
    kind: Kind
    index: int
    call_id: str = ""
    tool_name: str = ""
    pieces: list[str] = field(default_factory=list)
    call: ToolCall | None = None
    """Set once a call is whole."""

    @property
    def text(self) -> str:
        """For a call, the JSON of its arguments."""
        return "".join(self.pieces)

    @property
    def is_cut_call(self) -> bool:
        return self.kind == "call" and self.call is None


class Step(NamedTuple):
    """What has just happened to a block."""

    change: Literal["opened", "grew", "closed"]
    block: Block
    text: str = ""


class Reply:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.end = ReplyEnd("stop", Usage())
        self.own_fields: Json = {}
        """What onhand reports beyond a dialect's protocol. A field with nothing to say is left out."""
        self._open: Block | None = None

    @property
    def text(self) -> str:
        return "".join(block.text for block in self.blocks if block.kind == "text")

    @property
    def reasoning(self) -> str:
        return "".join(block.text for block in self.blocks if block.kind == "reasoning")

    @property
    def calls(self) -> list[ToolCall]:
        return [block.call for block in self.blocks if block.call]

    @property
    def is_cut(self) -> bool:
        return self.end.finish_reason == "length"

    def read_whole(self, events: Iterable[ReplyEvent]) -> None:
        for event in events:
            if isinstance(event, Restart):
                self.blocks, self._open = [], None
            else:
                self._add(event)

    def read_steps(self, events: Iterable[ReplyEvent]) -> Iterator[Step]:
        for event in events:
            if isinstance(event, Restart):
                raise ModelError("The model behind this server took back text that was already sent. Try again.")
            yield from self._add(event)

    def _add(self, event: ReplyEvent) -> list[Step]:
        match event:
            case TextDelta(text):
                return self._grow("text", text)
            case ReasoningDelta(text):
                return self._grow("reasoning", text)
            case CallStarted(id, name):
                return self._begin(Block("call", len(self.blocks), id, name))
            case ArgumentsDelta(_, text):
                return self._grow("call", text)
            case CallReady(call):
                self.blocks[-1].call = call
                return self._close()
            case Notice(text):
                self.own_fields.setdefault("notices", []).append(text)
            case Intervention(guard, reason, withheld):
                entry = {"guard": guard, "reason": reason, "withheld_call": withheld and withheld.to_dict()}
                self.own_fields.setdefault("interventions", []).append(entry)
            case ReplyEnd():
                self.end = event
                if event.shortlist is not None:
                    self.own_fields["shortlist"] = event.shortlist
                return self._close()
        return []

    def _grow(self, kind: Kind, text: str) -> list[Step]:
        steps = []
        if self._open is None or self._open.kind != kind:
            steps = self._begin(Block(kind, len(self.blocks)))
        self.blocks[-1].pieces.append(text)
        return [*steps, Step("grew", self.blocks[-1], text)]

    def _begin(self, block: Block) -> list[Step]:
        steps = self._close()
        self.blocks.append(block)
        self._open = block
        return [*steps, Step("opened", block)]

    def _close(self) -> list[Step]:
        block, self._open = self._open, None
        return [Step("closed", block)] if block else []
