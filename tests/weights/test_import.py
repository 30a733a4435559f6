import json

import numpy as np
import pytest

from onhand import ModelError
from onhand.backends.base import Part
from onhand.backends.loading import shared_weights
from onhand.engine.vocabulary import Vocabulary
from onhand.weights import DEFAULT_MODEL, installed, locate
from onhand.weights.hub import fetch_files
from tests.support.tiny import BACKENDS, hub_tokens, write_folder

MIXED = (
    "Hello, world! It's 23% of 890, or 1,250.50 in 2026.\n\n\tdef f(x):  return x**2  \r\n"
    "Divinópolis, São Paulo, größe, 青岛, こんにちは, Привет, مرحبا, नमस्ते 🎉👩‍👩‍👧 I'LL e\u0301 \u00a0 "
    '<|start_of_role|>user<|end_of_role|><tool_call>\n{"name": "a_b"}\n</tool_call>https://example.com/a?b=1   '
)
LLAMA3 = {"rope_type": "llama3", "factor": 8, "low_freq_factor": 1, "high_freq_factor": 4}
LLAMA3["original_max_position_embeddings"] = 32


@pytest.fixture(scope="session")
def real_tokenizer(tmp_path_factory):
    [path] = fetch_files(DEFAULT_MODEL, "main", ["tokenizer.json"], tmp_path_factory.mktemp("tokenizer"))
    return str(path)


@pytest.fixture(params=BACKENDS)
def load(request):
    return lambda model: shared_weights(locate(model), request.param, threads=1).result()


def test_the_imported_models_tokens_equal_the_hub_tokenizers(real_path, load, real_tokenizer):
    assert load(real_path).tokenize(MIXED) == hub_tokens(real_tokenizer, MIXED)


def test_a_sentencepiece_vocabulary_is_imported(tmp_path, load):
    merges = ["h e", "▁ t", "▁t he", "t h", "e r", "▁ ▁"]
    words = ["<unk>", *(f"<0x{n:02X}>" for n in range(256)), *"▁ther", *(it.replace(" ", "") for it in merges[::-1])]
    model = {"type": "BPE", "byte_fallback": True, "vocab": {it: id for id, it in enumerate(words)}, "merges": merges}
    steps = [{"type": "Prepend", "prepend": "▁"}, {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}]
    write_folder(tmp_path / "m", {"model": model, "normalizer": {"type": "Sequence", "normalizers": steps}})
    vocabulary = Vocabulary(load(tmp_path / "m"))
    text = "the other   three é青"
    assert vocabulary.encode(text) == hub_tokens(tmp_path / "m/tokenizer.json", text)
    assert vocabulary.decode(vocabulary.encode(vocabulary.guard("a<tool_call>the"))) == " a<tool_call>the"


def test_a_vocabulary_like_gemmas_is_imported(tmp_path, load):
    """It adds no space, lists runs of spaces among its added tokens, and has a token that its weights lack."""
    words = ["<unk>", *(f"<0x{n:02X}>" for n in range(256)), "▁", "a", "▁a", "▁▁"]
    model = {"type": "BPE", "byte_fallback": True, "vocab": {word: id for id, word in enumerate(words)}}
    normalizer = {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}
    write_folder(tmp_path / "m", {"model": model | {"merges": ["▁ ▁", "▁ a"]}, "normalizer": normalizer})
    file, text = tmp_path / "m/tokenizer.json", "a a   a"
    expected, tokenizer = hub_tokens(file, text), json.loads(file.read_text())
    last = tokenizer["added_tokens"][-1]
    tokenizer["added_tokens"].append(last | {"id": last["id"] + 1, "content": "<image_soft_token>"})
    tokenizer["added_tokens"].append(last | {"id": words.index("▁▁"), "content": "▁▁"})
    file.write_text(json.dumps(tokenizer))
    vocabulary = Vocabulary(load(tmp_path / "m"))
    assert (vocabulary.encode(text), vocabulary.decode(expected)) == (expected, text)


def reference_logits(weights, tokens, frequencies):
    """A one-layer Llama, as its paper describes it."""
    w = {name.split(".")[-2]: it.astype(np.float64) for name, it in weights.items()}

    def norm(x, name):
        return x / np.sqrt((x**2).mean(-1, keepdims=True) + 1e-5) * w[name]

    def heads(x, name, rotate):
        x = (x @ w[name].T).reshape(len(tokens), -1, 16).swapaxes(0, 1)
        angles = np.tile(np.outer(range(len(tokens)), frequencies), 2)
        x = x * np.cos(angles) + np.concatenate([-x[..., 8:], x[..., :8]], -1) * np.sin(angles) if rotate else x
        return x.repeat(4 // len(x), 0)

    x = w["embed_tokens"][tokens]
    q, k, v = (heads(norm(x, "input_layernorm"), f"{it}_proj", it != "v") for it in "qkv")
    attention = np.exp(np.einsum("hd,htd->ht", q[:, -1], k) / 4)
    x = x[-1] + np.einsum("ht,htd->hd", attention / attention.sum(1, keepdims=True), v).ravel() @ w["o_proj"].T
    gate, up = (norm(x, "post_attention_layernorm") @ w[f"{it}_proj"].T for it in ("gate", "up"))
    return norm(x + (gate / (1 + np.exp(-gate)) * up) @ w["down_proj"].T, "norm") @ w["lm_head"].T


@pytest.mark.parametrize("scaling", [None, {"type": "linear", "factor": 4}, LLAMA3])
def test_an_imported_llama_computes_what_the_original_does(tmp_path, scaling, load):
    weights = write_folder(tmp_path / "m", rope_scaling=scaling)
    frequencies = 100.0 ** -(np.arange(8) / 8)
    if scaling is LLAMA3:
        blend = np.clip((32 * frequencies / (2 * np.pi) - 1) / 3, 0, 1)
        frequencies = frequencies * (blend + (1 - blend) / 8)
    elif scaling:
        frequencies = frequencies / 4
    tokens = list(range(10, 60))
    runner = load(tmp_path / "m").new_runner()
    [logits] = runner.evaluate([Part(0, tokens, [len(tokens) - 1])])
    error = np.abs(logits - reference_logits(weights, tokens, frequencies)).mean()
    error_with_other_positions = np.abs(logits - reference_logits(weights, tokens, frequencies / 2)).mean()
    assert error < 0.2 < error_with_other_positions / 2


def test_a_folder_is_imported_once_and_again_when_it_changes(tmp_path):
    write_folder(tmp_path / "tune")
    first = locate(tmp_path / "tune")
    made = first.stat().st_mtime_ns
    assert locate(tmp_path / "tune").stat().st_mtime_ns == made
    write_folder(tmp_path / "tune", seed=1)
    assert [locate(tmp_path / "tune")] == [it.path for it in installed()] != [first]


@pytest.mark.parametrize(
    "settings",
    [
        {"model_type": "phi3"},
        {"model_type": "qwen2", "use_sliding_window": True},
        {"model_type": "smollm3", "no_rope_layers": [0]},
        {"model_type": "granitemoehybrid", "layer_types": ["mamba"]},
        {"rope_scaling": {"type": "yarn"}},
    ],
)
def test_another_architecture_is_told_where_to_get_a_gguf(tmp_path, settings):
    write_folder(tmp_path / "m", **settings)
    with pytest.raises(ModelError, match=r"huggingface\.co/models\?library=gguf"):
        locate(tmp_path / "m")


def test_damaged_sources_are_named_and_install_nothing(tmp_path):
    write_folder(tmp_path / "m")
    file = tmp_path / "m/model.safetensors"
    file.write_bytes(file.read_bytes()[:-100])
    with pytest.raises(ModelError, match=r"model\.safetensors is cut short"):
        locate(tmp_path / "m")
    (tmp_path / "m/config.json").write_text("{")
    with pytest.raises(ModelError, match=r"config\.json is not valid JSON"):
        locate(tmp_path / "m")
    assert installed() == []


def test_settings_saved_with_a_byte_order_mark_are_read(tmp_path, load):
    write_folder(tmp_path / "m")
    file = tmp_path / "m/config.json"
    file.write_text(json.dumps(json.loads(file.read_text()), indent=1), "utf-8-sig", newline="\r\n")
    assert load(tmp_path / "m").trained_context == 2048
