"""An imported model, described once for both back ends and the trainer, in the names that a GGUF has."""

from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from onhand.weights.config import Config, rope_settings
from onhand.weights.families import FAMILIES, Family, family_name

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
    "window": "attention.sliding_window",
    "unwindowed_every": "attention.sliding_window_pattern",
    "window_rope_base": "rope.freq_base_swa",
}
_LAYERS_OF_LARGEST_GEMMA = 62
"""llama.cpp knows that model by this number, and scales its attention in another way."""


class Attention(NamedTuple):
    """How one layer attends."""

    uses_rope: bool
    is_windowed: bool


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
    window: int | None = None
    """How many tokens a windowed layer sees, the latest included."""
    unwindowed_every: int | None = None
    window_rope_base: float | None = None

    @classmethod
    def of_config(cls, config: Config) -> "Architecture":
        rope = rope_settings(config)
        heads = config["num_attention_heads"]
        architecture = cls(
            family=family_name(config["model_type"]),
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
        if architecture.family == "granite":
            architecture = replace(
                architecture,
                uses_rope=config.get("position_embedding_type", "rope") == "rope",
                attention_scale=float(config.get("attention_multiplier", 1)),
                embedding_scale=float(config.get("embedding_multiplier", 1)),
                residual_scale=float(config.get("residual_multiplier", 1)),
                logit_divisor=float(config.get("logits_scaling", 1)),
            )
        if architecture.family == "gemma3":
            architecture = replace(
                architecture,
                window=config["sliding_window"],
                unwindowed_every=config["sliding_window_pattern"],
                window_rope_base=float(config["rope_local_base_freq"]),
            )
        architecture._check_against(config)
        return architecture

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

    @property
    def traits(self) -> Family:
        return FAMILIES[self.family]

    @property
    def query_scale(self) -> float:
        if self.family == "gemma3" and self.layers == _LAYERS_OF_LARGEST_GEMMA:
            return float((self.width // self.heads) ** -0.5)
        return self.attention_scale or float(self.head_size**-0.5)

    @property
    def embedding_factor(self) -> float:
        return float(self.width**0.5) if self.traits.scales_embeddings else self.embedding_scale or 1

    def attention_of(self, index: int) -> Attention:
        def is_every(step: int | None) -> bool:
            return bool(step and (index + 1) % step == 0)

        uses_rope = self.uses_rope is not False and not is_every(self.traits.unturned_every)
        return Attention(uses_rope, is_windowed=bool(self.window) and not is_every(self.unwindowed_every))

    def _check_against(self, config: Config) -> None:
        """A GGUF has no way to say these, so they must be as the family always has them."""
        layers = [self.attention_of(index) for index in range(self.layers)]
        turned = [int(layer.uses_rope) for layer in layers]
        if (config.get("no_rope_layers") or turned)[: self.layers] != turned:
            raise ValueError("its layers use positions in an unusual pattern")
        windowed = [kind == "sliding_attention" for kind in config.get("layer_types") or ()]
        if windowed and windowed != [layer.is_windowed for layer in layers]:
            raise ValueError("its layers use a sliding window in an unusual pattern")
        if config.get("query_pre_attn_scalar") not in (None, round(self.query_scale**-2)):
            raise ValueError("it scales its attention in an unusual way")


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
