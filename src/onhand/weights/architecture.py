"""Llama and dense Granite: their settings and tensors as llama.cpp names and arranges them."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from onhand.errors import ModelError

Config = dict[str, Any]

_ARCHITECTURES = {"llama": "llama", "granite": "granite", "granitemoehybrid": "granite"}


def read_json(path: Path) -> Config:
    """A model's settings file, or nothing if it has none."""
    try:
        return dict(json.loads(path.read_bytes())) if path.exists() else {}
    except (ValueError, TypeError) as error:
        raise ModelError(f"{path} is not valid JSON: {error}") from error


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
        adapter = (folder / "adapter_config.json").exists()
        advice = " It is a LoRA adapter: merge it into its base model first." if adapter else ""
        raise ModelError(f"{folder} has no config.json.{advice}")
    kind = config.get("model_type")
    dense = not config.get("num_local_experts") and "mamba" not in (config.get("layer_types") or ())
    if kind not in _ARCHITECTURES or not dense:
        raise cannot_import(name, f"it is a {kind} model, and only Llama and dense Granite are imported")
    if config.get("quantization_config"):
        raise cannot_import(name, "its weights are already quantised")
    if config.get("hidden_act", "silu") != "silu":
        raise cannot_import(name, f"it uses the {config['hidden_act']} activation")
    if _rope(config)["rope_type"] not in ("default", "linear", "llama3"):
        raise cannot_import(name, f"it uses {_rope(config)['rope_type']} position scaling")
    return config


def architecture(config: Config) -> str:
    return _ARCHITECTURES[config["model_type"]]


def _rope(config: Config) -> Config:
    given = config.get("rope_parameters") or config.get("rope_scaling") or {}
    return {
        "rope_theta": config.get("rope_theta", 10000.0),
        "rope_type": given.get("type", "default"),
    } | given


def _head_size(config: Config) -> int:
    return int(config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"])


def write_settings(writer: gguf.GGUFWriter, config: Config) -> None:
    rope = _rope(config)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config.get("shared_intermediate_size") or config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config.get("num_key_value_heads") or config["num_attention_heads"])
    writer.add_key_length(_head_size(config))
    writer.add_value_length(_head_size(config))
    writer.add_layer_norm_rms_eps(config.get("rms_norm_eps", 1e-6))
    writer.add_rope_dimension_count(_head_size(config))
    writer.add_rope_freq_base(rope["rope_theta"])
    if rope["rope_type"] == "linear":
        writer.add_rope_scaling_type(gguf.RopeScalingType.LINEAR)
        writer.add_rope_scaling_factor(rope["factor"])
    if architecture(config) == "granite":
        writer.add_attention_scale(config.get("attention_multiplier", 1.0))
        writer.add_embedding_scale(config.get("embedding_multiplier", 1.0))
        writer.add_residual_scale(config.get("residual_multiplier", 1.0))
        writer.add_logit_scale(config.get("logits_scaling", 1.0))
        # llama.cpp reads this key as "the model uses rotary positions".
        writer.add_rope_scaling_finetuned(config.get("position_embedding_type", "rope") == "rope")


def rope_divisors(config: Config) -> NDArray[np.float32] | None:
    """Llama 3.1's position scaling: slow frequencies are divided by `factor`, fast ones are kept."""
    rope = _rope(config)
    if rope["rope_type"] != "llama3":
        return None
    size = _head_size(config)
    wavelengths = 2 * np.pi * rope["rope_theta"] ** (np.arange(0, size, 2) / size)
    turns = rope["original_max_position_embeddings"] / wavelengths
    kept = np.interp(turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [0, 1])
    return np.asarray(1 / (kept + (1 - kept) / rope["factor"]), dtype=np.float32)


@dataclass(frozen=True)
class Placement:
    """A tensor of the GGUF, and which rows of its source make it up."""

    name: str
    rows: NDArray[np.intp]


def placer(config: Config) -> Callable[[str, int], Iterator[Placement]]:
    """A function from a source tensor's name and row count to the GGUF tensors made of it."""
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])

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
            rows = rows.reshape(-1, 2, _head_size(config) // 2).swapaxes(1, 2).ravel()
        source = source.replace("shared_mlp.output_linear", "mlp.down_proj")
        name = names.get_name(source, try_suffixes=(".weight", ".bias"))
        if name is None:
            raise ValueError(f"it has an unknown tensor, {source}")
        yield Placement(name, rows)

    return place
