import json

import numpy as np
import pytest
from safetensors.numpy import save_file

from onhand import ModelError
from onhand.weights import locate
from onhand.weights.gguf_file import GgufFile
from tests.support.tiny import write_folder

MODULES = [f"model.layers.0.{name}" for name in ("self_attn.q_proj", "self_attn.k_proj", "mlp.down_proj")]
RANK = 4


def write_adapter(folder, base_name, base_weights, **settings):
    """As PEFT saves one. Returns each module's change, before it is scaled."""
    folder.mkdir()
    config = {"peft_type": "LORA", "base_model_name_or_path": str(base_name), "r": RANK, "lora_alpha": 8}
    (folder / "adapter_config.json").write_text(json.dumps(config | settings))
    random, tensors, changes = np.random.default_rng(1), {}, {}
    for module in MODULES:
        outputs, inputs = base_weights[f"{module}.weight"].shape
        down, up = (random.normal(0, 0.2, shape).astype(np.float32) for shape in ((RANK, inputs), (outputs, RANK)))
        tensors[f"base_model.model.{module}.lora_A.weight"] = down
        tensors[f"base_model.model.{module}.lora_B.weight"] = up
        changes[f"{module}.weight"] = up @ down
    save_file(tensors, folder / "adapter_model.safetensors")
    return changes


@pytest.mark.parametrize(
    ("settings", "scales"),
    [({}, [2, 2, 2]), ({"use_rslora": True}, [4, 4, 4]), ({"alpha_pattern": {"k_proj": 2}}, [2, 0.5, 2])],
)
def test_an_adapter_gives_the_model_that_merging_it_beforehand_gives(tmp_path, settings, scales):
    weights = write_folder(tmp_path / "base")
    changes = write_adapter(tmp_path / "adapter", tmp_path / "base", weights, **settings)
    write_folder(tmp_path / "merged")
    summed = {
        name: weights[name] + scale * change for (name, change), scale in zip(changes.items(), scales, strict=True)
    }
    save_file(weights | summed, tmp_path / "merged/model.safetensors")

    ours, reference, base = (GgufFile(locate(tmp_path / name)) for name in ("adapter", "merged", "base"))
    for name in reference.tensors:
        np.testing.assert_allclose(ours.rows(name), reference.rows(name), atol=0.02)
    assert np.abs(ours.rows("blk.0.attn_q.weight") - base.rows("blk.0.attn_q.weight")).max() > 0.3


def test_an_adapter_on_the_hub_brings_its_base_and_then_runs_offline(onhand, hub, tmp_path):
    write_adapter(tmp_path / "adapter", "acme/base", write_folder(tmp_path / "base"))
    hub.add_folder("acme/base", tmp_path / "base")
    hub.add_folder("acme/adapter", tmp_path / "adapter")
    assert onhand("models", "pull", "acme/adapter").returncode == 0
    hub.requests = 0
    assert onhand("ask", "Hi", "--model", "acme/adapter", "--no-tools", "--max-tokens", 3).returncode == 0
    assert hub.requests == 0


@pytest.mark.parametrize(("base", "words"), [(None, "is not a GGUF file"), ("acme/adapter", "is an adapter")])
def test_an_adapter_on_the_hub_cannot_name_a_local_folder_or_itself(onhand, hub, tmp_path, base, words):
    write_adapter(tmp_path / "adapter", base or tmp_path / "base", write_folder(tmp_path / "base"))
    hub.add_folder("acme/adapter", tmp_path / "adapter")
    assert words in onhand("models", "pull", "acme/adapter").stderr


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"use_dora": True}, "sets use_dora"),
        ({"peft_type": "IA3"}, "only LORA"),
        ({"init_lora_weights": "pissa_niter_4"}, "alters the base model"),
        ({"base_model_name_or_path": None}, "names no base model"),
    ],
)
def test_an_adapter_that_cannot_be_merged_is_refused(tmp_path, settings, words):
    write_adapter(tmp_path / "adapter", tmp_path / "base", write_folder(tmp_path / "base"), **settings)
    with pytest.raises(ModelError, match=words):
        locate(tmp_path / "adapter")


def test_an_adapter_for_another_model_is_refused(tmp_path, tiny_path):
    weights = write_folder(tmp_path / "base")
    write_adapter(tmp_path / "for_gguf", tiny_path, weights)
    with pytest.raises(ModelError, match="cannot take an adapter"):
        locate(tmp_path / "for_gguf")
    write_adapter(tmp_path / "wider", tmp_path / "base", weights | {f"{MODULES[2]}.weight": np.zeros((64, 128))})
    with pytest.raises(ModelError, match="made for another model"):
        locate(tmp_path / "wider")
