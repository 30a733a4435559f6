"""Whether llama.cpp was built to make the most of this machine."""

import platform
import re
import shutil
from collections.abc import Collection

import numpy as np

from onhand.backends.llama_cpp import library

# llama.cpp's name for a feature that matters to speed, and the names by which numpy finds it in a processor.
_FEATURES = {"AVX2": {"AVX2", "X86_V3"}, "AVX512": {"AVX512_SKX", "X86_V4"}, "DOTPROD": {"ASIMDDP"}}


def shortcomings() -> list[str]:
    found = np.show_config("dicts")["SIMD Extensions"]
    reasons = unused_features(library.features(), [*found.get("baseline", ()), *found.get("found", ())])
    if platform.machine() == "x86_64" and "ARM64" in platform.version():
        reasons.append("This is an Intel Python on Apple silicon, so everything is emulated.")
    if not library.has_gpu() and (maker := next(filter(shutil.which, ("nvidia-smi", "rocm-smi")), None)):
        reasons.append(f"This machine has {maker}, so it probably has a GPU, and the build cannot use one.")
    return reasons


def unused_features(built: str, processor: Collection[str]) -> list[str]:
    used = re.findall(r"(\w+) = 1", built)
    unused = (name for name, signs in _FEATURES.items() if name not in used and signs.intersection(processor))
    return [f"The processor has {name}, and the build does not use it." for name in unused]
