"""What sets each family of imported models apart, beyond the numbers in its settings."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Family:
    pairs_halves: bool = False
    """Whether a GGUF keeps Transformers' order in a head, whose two halves turn against each other with position.
    Otherwise neighbours do."""
    unturned_every: int = 0
    """Every layer of this number ignores position."""
    has_head_norms: bool = False
    """Whether queries and keys are normalised."""
    has_output_norms: bool = False
    """Whether what attention and the MLP give is normalised before it is added."""
    uses_gelu: bool = False
    norm_offset: float = 0
    """What Transformers adds to a norm's stored weights. A GGUF has the sum."""
    scales_embeddings: bool = False
    """By the root of their width."""


FAMILIES = {
    "llama": Family(),
    "granite": Family(),
    "smollm3": Family(unturned_every=4),
    "qwen2": Family(pairs_halves=True),
    "qwen3": Family(pairs_halves=True, has_head_norms=True),
    "gemma3": Family(
        pairs_halves=True,
        has_head_norms=True,
        has_output_norms=True,
        uses_gelu=True,
        norm_offset=1,
        scales_embeddings=True,
    ),
}
"""By llama.cpp's names."""

_OTHER_NAMES = {"granitemoehybrid": "granite", "gemma3_text": "gemma3"}


def family_name(model_type: str) -> str:
    """llama.cpp's name for what Transformers calls by this one."""
    return _OTHER_NAMES.get(model_type, model_type)
