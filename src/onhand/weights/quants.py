"""What the name of a GGUF file says about it."""

import re
from collections.abc import Collection, Iterable

IMPORTED = "Q8_0"
_DYNAMIC = "UD-"
_PREFERRED = ("Q4_K_M", "Q4_K_XL", "MXFP4", "Q8_0", "Q5_K_M", "Q6_K", "Q4_K_S", "Q4_0")
_PREFERRED_IF_SMALL = ("Q8_0", "Q8_K_XL", "Q6_K", "Q6_K_XL", "Q5_K_M")
_SMALL_PARAMETERS = 2.1e9
"""Four bits cost a smaller model dearly, and eight still make a short download."""
_BITS = re.compile(r"[IT]?Q(\d)")
_USUAL_BITS = 4
_COUNT_IN_NAME = re.compile(r"(?<![A-Z0-9.])(\d+(?:\.\d+)?)([BM])(?![A-Z0-9])")
_COMPANIONS = ("mtp", "dflash", "eagle3", "dspark")
"""llama.cpp's words for the draft heads that are published beside a model."""
_QUANT = re.compile(r"(?<![A-Z0-9])(?:UD-)?(?:[IT]?Q\d(?:_[A-Z0-9]+)*|BF16|FP?16|FP?32|MXFP4)(?![A-Z0-9])")
_PART = re.compile(r"-(\d{5})-of-(\d{5})\.gguf$")


def quant_of(filename: str) -> str:
    found: list[str] = _QUANT.findall(filename.upper())
    return found[-1] if found else "DEFAULT"


def preference(quant: str, is_small: bool = False) -> tuple[int, int, str]:
    """Sorts first the quantisation to use when none is named."""
    preferred = (*_PREFERRED_IF_SMALL, *_PREFERRED) if is_small else _PREFERRED
    plain = quant.removeprefix(_DYNAMIC)
    if plain in preferred:
        return 0, preferred.index(plain), quant
    if not (bits := _BITS.match(plain)):
        return 2, 0, quant
    spare_bits = int(bits[1]) - _USUAL_BITS
    return (1 if spare_bits >= 0 else 3), abs(spare_bits), quant


def is_small(repo: str, parameters: int | None) -> bool:
    """Without the Hub's count of its parameters, a model goes by the largest count in its name."""
    counts = [float(number) * (1e9 if unit == "B" else 1e6) for number, unit in _COUNT_IN_NAME.findall(repo.upper())]
    count = parameters or max(counts, default=None)
    return count is not None and count < _SMALL_PARAMETERS


def meant(quant: str, available: Collection[str]) -> str:
    """People leave the `UD-` out of a name."""
    return _DYNAMIC + quant if quant not in available and _DYNAMIC + quant in available else quant


def models_among(paths: Iterable[str]) -> dict[str, str]:
    """The file for each quantisation. Of several it is the one with the shortest name, since the rest are variants."""
    chosen: dict[str, str] = {}
    for path in sorted(paths, key=lambda path: (len(_PART.sub("", path)), path)):
        if is_model(path):
            chosen.setdefault(quant_of(path), path)
    return chosen


def is_model(path: str) -> bool:
    """Whether a file of a repo or a folder is one to load, and no draft head, which cannot run alone."""
    *folders, name = path.split("/")
    is_among_draft_heads = any(folder.lower() in _COMPANIONS for folder in folders)
    is_draft_head = is_among_draft_heads or any(f"{word}-" in name for word in _COMPANIONS)
    return is_entry_point(name) and not is_draft_head


def is_entry_point(filename: str) -> bool:
    """Whether this is a file to load: not a later part of a split model, nor a companion of a model."""
    part = _PART.search(filename)
    companion = re.search("mmproj|imatrix", filename, re.IGNORECASE)
    return filename.endswith(".gguf") and not companion and (not part or int(part[1]) == 1)


def parts_of(entry_point: str, filenames: list[str]) -> list[str]:
    whole = _PART.sub("/", entry_point)
    return [name for name in filenames if _PART.sub("/", name) == whole]


def part_count(entry_point: str) -> int:
    part = _PART.search(entry_point)
    return int(part[2]) if part else 1


def label_of_variant(path: str) -> str:
    """What stands for the quantisation of a file that is not the usual one of its kind."""
    stem = _PART.sub("", path).removesuffix(".gguf")
    return re.sub(r"[^A-Z0-9_-]", "_", stem.upper())
