"""Read the settings that Transformers saves with a model, and refuse what cannot be imported."""

import json
from pathlib import Path
from typing import Any

from onhand.errors import ModelError
from onhand.weights.families import FAMILIES, family_name

Config = dict[str, Any]

ADAPTER_CONFIG = "adapter_config.json"
ADAPTER_WEIGHTS = "adapter_model.safetensors"
_GEMMA_DEFAULTS: Config = {
    "vocab_size": 262_208,
    "num_attention_heads": 8,
    "num_key_value_heads": 4,
    "head_dim": 256,
    "query_pre_attn_scalar": 256,
    "max_position_embeddings": 131_072,
    "sliding_window": 4096,
    "sliding_window_pattern": 6,
    "rope_theta": 1_000_000.0,
    "rope_local_base_freq": 10_000.0,
    "hidden_activation": "gelu_pytorch_tanh",
}
"""Gemma's larger models leave these out of their files."""
_UNSUPPORTED = (
    "use_sliding_window",
    "final_logit_softcapping",
    "attn_logit_softcapping",
    "use_bidirectional_attention",
)


def read_json(path: Path) -> Config:
    """A model's settings file, or nothing if it has none."""
    try:
        return dict(json.loads(path.read_bytes())) if path.exists() else {}
    except (ValueError, TypeError) as error:
        raise ModelError(f"{path} is not valid JSON: {error}") from error


def weight_files(folder: Path) -> list[str]:
    shards = read_json(folder / "model.safetensors.index.json").get("weight_map", {}).values()
    return sorted(set(shards)) or ["model.safetensors"]


def is_adapter(file_names: list[str]) -> bool:
    """Whether these are the files of a PEFT adapter, with no whole model beside it."""
    has_model = any(name.startswith("model") and name.endswith(".safetensors") for name in file_names)
    return ADAPTER_CONFIG in file_names and ADAPTER_WEIGHTS in file_names and not has_model


def cannot_import(name: str, reason: str) -> ModelError:
    return ModelError(
        f"Cannot import {name}: {reason}. Use a GGUF of it: look for one at "
        f"https://huggingface.co/models?library=gguf&search={name.split('/')[-1]} "
        "or make one with llama.cpp's convert_hf_to_gguf.py."
    )


def read_config(folder: Path, name: str) -> Config:
    """The model's `config.json`, if it describes something that can be imported."""
    config = read_json(folder / "config.json")
    if not config:
        raise ModelError(f"{folder} has no config.json.")
    kind = str(config.get("model_type"))
    dense = not config.get("num_local_experts") and "mamba" not in (config.get("layer_types") or ())
    if family_name(kind) not in FAMILIES or not dense:
        imported = "Llama, dense Granite, SmolLM3, Qwen 2.5 and 3, and Gemma 3"
        raise cannot_import(name, f"it is a {kind} model, and only {imported} are imported")
    if family_name(kind) == "gemma3":
        config = _gemma_text_config(config)
    if reason := _obstacle(config):
        raise cannot_import(name, reason)
    return config


def rope_settings(config: Config) -> Config:
    given = config.get("rope_parameters") or config.get("rope_scaling") or {}
    return {
        "rope_theta": config.get("rope_theta", 10000.0),
        "rope_type": given.get("type", "default"),
    } | given


def _gemma_text_config(config: Config) -> Config:
    """The settings of the part that reads text, in the form that Transformers 4 saves."""
    text_config: Config = config.get("text_config", {})
    config = _GEMMA_DEFAULTS | config | text_config
    by_layer_type = config.get("rope_parameters") or {}
    if "sliding_attention" in by_layer_type:
        config["rope_local_base_freq"] = by_layer_type["sliding_attention"]["rope_theta"]
        config["rope_parameters"] = by_layer_type["full_attention"]
    if "full_attention" in (config.get("layer_types") or ()):
        config["sliding_window_pattern"] = config["layer_types"].index("full_attention") + 1
    return config


def _obstacle(config: Config) -> str:
    if config.get("quantization_config"):
        return "its weights are already quantised"
    is_gelu = FAMILIES[family_name(config["model_type"])].uses_gelu
    activation = config["hidden_activation"] if is_gelu else config.get("hidden_act", "silu")
    if activation != ("gelu_pytorch_tanh" if is_gelu else "silu"):
        return f"it uses the {activation} activation"
    if rope_settings(config)["rope_type"] not in ("default", "linear", "llama3"):
        return f"it uses {rope_settings(config)['rope_type']} position scaling"
    return next((f"it sets {setting}" for setting in _UNSUPPORTED if config.get(setting)), "")
