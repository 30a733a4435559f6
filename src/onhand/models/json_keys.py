"""Keep a JSON answer from repeating a key, which a grammar cannot do where the keys are free.

A small model that has run out of things to say writes its last key and value again, and then never stops.
"""

from dataclasses import dataclass, field, replace

_QUOTE, _BACKSLASH, _COMMA, _OPEN_OBJECT = b'"\\,{'


@dataclass
class _Place:
    """A place in JSON text."""

    open_keys: tuple[frozenset[bytes] | None, ...] = ()
    """The keys so far of each open object, outermost first. None stands for an array."""
    key_is_due: bool = False
    string: bytes | None = None
    escaped: bool = False
    repeated_a_key: bool = False

    def read(self, byte: int) -> None:
        if self.string is not None:
            self._read_in_string(self.string, byte)
        elif byte == _QUOTE:
            self.string = b""
        elif byte in b"{[":
            self.key_is_due = byte == _OPEN_OBJECT
            self.open_keys += (frozenset() if self.key_is_due else None,)
        elif byte in b"}]":
            self.open_keys = self.open_keys[:-1]
        elif byte == _COMMA and self.open_keys:
            self.key_is_due = self.open_keys[-1] is not None

    def _read_in_string(self, string: bytes, byte: int) -> None:
        if byte != _QUOTE or self.escaped:
            self.escaped = byte == _BACKSLASH and not self.escaped
            if self.key_is_due:
                self.string = string + bytes([byte])
            return
        if self.key_is_due and self.open_keys and (keys := self.open_keys[-1]) is not None:
            self.repeated_a_key = string in keys
            self.open_keys = (*self.open_keys[:-1], keys | {string})
        self.string, self.key_is_due = None, False


@dataclass
class UniqueKeys:
    _place: _Place = field(default_factory=_Place)

    def add(self, piece: bytes) -> None:
        for byte in piece:
            self._place.read(byte)

    def allows(self, piece: bytes) -> bool:
        trial = replace(self._place, repeated_a_key=False)
        for byte in piece:
            trial.read(byte)
        return not trial.repeated_a_key

    @property
    def closing(self) -> str:
        """The text that ends the open string, arrays and objects."""
        text = "" if self._place.string is None else '"'
        for keys in reversed(self._place.open_keys):
            text += "]" if keys is None else "}"
        return text
