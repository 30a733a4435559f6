"""Llama and dense Granite, described once for both back ends, in the names and order that a GGUF has."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onhand.weights.config import FAMILIES, Config, rope_settings

# Where a GGUF keeps each field, under the name of the family.
_KEYS = {
    "vocabulary_size": "vocab_size",
    "context": "context_length",
    "width": "embedding_length",
    "layers": "block_count",
    "mlp_width": "feed_forward_length",
    "heads": "attention.head_count",
    "kv_heads": "attention.head_count_kv",
    "head_size": "attention.key_length",
    "norm_epsilon": "attention.layer_norm_rms_epsilon",
    "rope_base": "rope.freq_base",
    "rope_factor": "rope.scaling.factor",
    "uses_rope": "rope.scaling.finetuned",  # this is how llama.cpp reads the key for Granite
    "attention_scale": "attention.scale",
    "embedding_scale": "embedding_scale",
    "residual_scale": "residual_scale",
    "logit_divisor": "logit_scale",
}


@dataclass(frozen=True)
class Architecture:
    """A field is None where the family does not have it."""

    family: str
    vocabulary_size: int
    context: int
    width: int
    layers: int
    mlp_width: int
    heads: int
    kv_heads: int
    head_size: int
    norm_epsilon: float
    rope_base: float
    rope_factor: float | None = None
    """What every position is divided by."""
    uses_rope: bool | None = None
    attention_scale: float | None = None
    embedding_scale: float | None = None
    residual_scale: float | None = None
    logit_divisor: float | None = None

    @classmethod
    def of_config(cls, config: Config) -> "Architecture":
        rope = rope_settings(config)
        heads = config["num_attention_heads"]
        architecture = cls(
            family=FAMILIES[config["model_type"]],
            vocabulary_size=config["vocab_size"],
            context=config["max_position_embeddings"],
            width=config["hidden_size"],
            layers=config["num_hidden_layers"],
            mlp_width=config.get("shared_intermediate_size") or config["intermediate_size"],
            heads=heads,
            kv_heads=config.get("num_key_value_heads") or heads,
            head_size=config.get("head_dim") or config["hidden_size"] // heads,
            norm_epsilon=float(config.get("rms_norm_eps", 1e-6)),
            rope_base=float(rope["rope_theta"]),
        )
        if rope["rope_type"] == "linear":
            architecture = replace(architecture, rope_factor=float(rope["factor"]))
        if architecture.family != "granite":
            return architecture
        return replace(
            architecture,
            uses_rope=config.get("position_embedding_type", "rope") == "rope",
            attention_scale=float(config.get("attention_multiplier", 1)),
            embedding_scale=float(config.get("embedding_multiplier", 1)),
            residual_scale=float(config.get("residual_multiplier", 1)),
            logit_divisor=float(config.get("logits_scaling", 1)),
        )

    @classmethod
    def of_gguf(cls, settings: dict[str, Any]) -> "Architecture":
        family = settings["general.architecture"]
        fields: dict[str, Any] = {field: settings.get(f"{family}.{key}") for field, key in _KEYS.items()}
        return cls(family, **fields)

    def gguf_settings(self) -> dict[str, Any]:
        fields = asdict(self)
        settings = {key: fields[field] for field, key in _KEYS.items() if fields[field] is not None}
        settings["attention.value_length"] = settings["rope.dimension_count"] = self.head_size
        if self.rope_factor:
            settings["rope.scaling.type"] = "linear"
        return {f"{self.family}.{key}": value for key, value in settings.items()}


def rope_divisors(config: Config) -> NDArray[np.float32] | None:
    """Llama 3.1's position scaling: slow frequencies are divided by `factor`, fast ones are kept."""
    rope = rope_settings(config)
    if rope["rope_type"] != "llama3":
        return None
    size = Architecture.of_config(config).head_size
    wavelengths = 2 * np.pi * rope["rope_theta"] ** (np.arange(0, size, 2) / size)
    turns = rope["original_max_position_embeddings"] / wavelengths
    kept = np.interp(turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [0, 1])
    return np.asarray(1 / (kept + (1 - kept) / rope["factor"]), dtype=np.float32)


@dataclass(frozen=True)
class Placement:
    """A tensor of the GGUF, and which rows of its source make it up."""

    name: str
    rows: NDArray[np.intp]


def placer(architecture: Architecture) -> Callable[[str, int], Iterator[Placement]]:
    """A function from a source tensor's name and row count to the GGUF tensors made of it."""
    import gguf

    head_size = architecture.head_size
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, architecture.layers)

    def place(source: str, count: int) -> Iterator[Placement]:
        rows = np.arange(count)
        if "shared_mlp.input_linear" in source:
            for part, half in zip(("gate_proj", "up_proj"), np.split(rows, 2), strict=True):
                [whole] = place(source.replace("shared_mlp.input_linear", f"mlp.{part}"), len(half))
                yield Placement(whole.name, half)
            return
        if source.endswith("rotary_emb.inv_freq"):
            return
        if ".q_proj." in source or ".k_proj." in source:
            # Transformers rotates the two halves of a head against each other; llama.cpp rotates neighbours.
            rows = rows.reshape(-1, 2, head_size // 2).swapaxes(1, 2).ravel()
        source = source.replace("shared_mlp.output_linear", "mlp.down_proj")
        name = names.get_name(source, try_suffixes=(".weight", ".bias"))
        if name is None:
            raise ValueError(f"it has an unknown tensor, {source}")
        yield Placement(name, rows)

    return place
