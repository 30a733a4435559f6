"""Read the settings that Transformers saves with a model, and refuse what cannot be imported."""

import json
from pathlib import Path
from typing import Any

from onhand.errors import ModelError

Config = dict[str, Any]

ADAPTER_CONFIG = "adapter_config.json"
ADAPTER_WEIGHTS = "adapter_model.safetensors"
FAMILIES = {"llama": "llama", "granite": "granite", "granitemoehybrid": "granite"}
"""Transformers' name for each kind of model, and llama.cpp's."""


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
    kind = config.get("model_type")
    dense = not config.get("num_local_experts") and "mamba" not in (config.get("layer_types") or ())
    if kind not in FAMILIES or not dense:
        raise cannot_import(name, f"it is a {kind} model, and only Llama and dense Granite are imported")
    if config.get("quantization_config"):
        raise cannot_import(name, "its weights are already quantised")
    if config.get("hidden_act", "silu") != "silu":
        raise cannot_import(name, f"it uses the {config['hidden_act']} activation")
    if rope_settings(config)["rope_type"] not in ("default", "linear", "llama3"):
        raise cannot_import(name, f"it uses {rope_settings(config)['rope_type']} position scaling")
    return config


def rope_settings(config: Config) -> Config:
    given = config.get("rope_parameters") or config.get("rope_scaling") or {}
    return {
        "rope_theta": config.get("rope_theta", 10000.0),
        "rope_type": given.get("type", "default"),
    } | given
