"""What the name of a GGUF file says about it."""

import re

IMPORTED = "Q8_0"
_PREFERRED = ("Q4_K_M", "Q8_0", "Q5_K_M", "Q6_K", "Q4_K_S", "Q4_0")
_QUANT = re.compile(r"(?<![A-Z0-9])(?:UD-)?(?:[IT]?Q\d(?:_[A-Z0-9]+)*|BF16|FP?16|FP?32|MXFP4)(?![A-Z0-9])")
_PART = re.compile(r"-(\d{5})-of-\d{5}\.gguf$")


def quant_of(filename: str) -> str:
    found: list[str] = _QUANT.findall(filename.upper())
    return found[-1] if found else "DEFAULT"


def preference(quant: str) -> tuple[int, bool, str]:
    """Sorts first the quantisation to use when none is named."""
    rank = _PREFERRED.index(quant) if quant in _PREFERRED else len(_PREFERRED)
    return rank, not quant.startswith("Q"), quant


def is_entry_point(filename: str) -> bool:
    """Whether this is a file to load: not a later part of a split model, nor a companion of a model."""
    part = _PART.search(filename)
    companion = re.search("mmproj|imatrix", filename, re.IGNORECASE)
    return filename.endswith(".gguf") and not companion and (not part or int(part[1]) == 1)


def parts_of(entry_point: str, filenames: list[str]) -> list[str]:
    whole = _PART.sub("/", entry_point)
    return [name for name in filenames if _PART.sub("/", name) == whole]
