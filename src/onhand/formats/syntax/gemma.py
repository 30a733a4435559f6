"""Gemma's notation: `{city:<|"|>Oslo<|"|>,days:2}`."""

from onhand.formats.syntax.strings import Raw
from onhand.formats.syntax.values import Notation


def gemma(delimiter: str) -> Notation:
    constants = ("true", "false", "null", "None")
    return Notation(Raw(delimiter, delimiter), comma=",", colon=":", constants=constants, bare_keys=True)
