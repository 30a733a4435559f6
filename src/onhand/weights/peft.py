"""Read a LoRA adapter as the PEFT library saves it."""

import math
import re
from pathlib import Path

from onhand.errors import ModelError
from onhand.weights.adapters import Adapter, LowRank, adaptable
from onhand.weights.architecture import Architecture
from onhand.weights.config import ADAPTER_CONFIG, ADAPTER_WEIGHTS, Config, read_json
from onhand.weights.importer import read_rows, tensors_in
from onhand.weights.placing import placer

_TENSOR = re.compile(r"base_model\.model\.(?P<module>.+)\.lora_[AB]\.weight")
_VARIANTS = ("use_dora", "use_qalora", "alora_invocation_tokens", "layer_replication", "fan_in_fan_out")
"""The settings under which an adapter is more than a sum with its base model's matrices."""
_ALTERED_BASES = ("pissa", "olora", "corda", "loftq")
"""The ways of starting an adapter that change the base model too."""


def read_peft(folder: Path, name: str, base: Path) -> Adapter:
    architecture = Architecture.of_gguf(adaptable(base).settings)
    try:
        return _read(folder, architecture)
    except (KeyError, ValueError, TypeError, re.error) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise ModelError(
            f"Cannot use the adapter {name}: {reason}. Merge it into its base model with PEFT, and give that folder."
        ) from error


def _read(folder: Path, architecture: Architecture) -> Adapter:
    config = read_json(folder / ADAPTER_CONFIG)
    _check_is_plain(config)
    tensors = tensors_in(folder / ADAPTER_WEIGHTS)
    modules = set()
    for key in tensors:
        parts = _TENSOR.fullmatch(key)
        if parts is None:
            raise ValueError(f"its tensor {key} is not a LoRA matrix of a linear layer")
        modules.add(parts["module"])
    place = placer(architecture)
    adapter = {}
    for module in sorted(modules):
        down = read_rows(tensors[f"base_model.model.{module}.lora_A.weight"])
        up = read_rows(tensors[f"base_model.model.{module}.lora_B.weight"])
        scale = _scale(config, module, rank=len(down))
        for placement in place(f"{module}.weight", len(up)):
            adapter[placement.name] = LowRank(down, up[placement.rows] * scale)
    return adapter


def _check_is_plain(config: Config) -> None:
    if config["peft_type"] != "LORA":
        raise ValueError(f"it is of type {config['peft_type']}, and only LORA is read")
    for setting in _VARIANTS:
        if config.get(setting):
            raise ValueError(f"it sets {setting}")
    if str(config.get("init_lora_weights")).startswith(_ALTERED_BASES):
        raise ValueError(f"it was started with {config['init_lora_weights']}, which alters the base model")


def _scale(config: Config, module: str, rank: int) -> float:
    alpha = config["lora_alpha"]
    for pattern, own_alpha in (config.get("alpha_pattern") or {}).items():
        if re.fullmatch(rf"(.*\.)?({pattern})", module):
            alpha = own_alpha
            break
    return float(alpha / (math.sqrt(rank) if config.get("use_rslora") else rank))
