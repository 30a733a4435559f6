"""Tiny models with random weights, which load in milliseconds."""

import json
from pathlib import Path
from random import Random

import gguf
import numpy as np
from safetensors.numpy import save_file

from onhand.backends.onnx.model_files import read_tokenizer

BACKENDS = ["onnx", "llama.cpp"]
ROUNDING = 0.15
"""How far logits may move when a sum in another order tips an input over to the next of its 8-bit steps."""
WIDTH, HEADS, HIDDEN, WINDOW = 64, 2, 96, 8
CONTROLS = ["<|end|>", "<|user|>", "<|assistant|>", "<|system|>"]
TEMPLATE = (
    "{% if tools %}<|system|>{{ tools | tojson }}<|end|>{% endif %}"
    "{% for m in messages %}"
    "{% if m.role == 'tool' %}<|user|><tool_response>{{ m.content }}</tool_response>"
    "{% else %}<|{{ m.role }}|>{{ m.content }}{% endif %}"
    "{% for c in m.tool_calls or [] %}"
    '<tool_call>\n{"name": "{{ c.function.name }}", "arguments": {{ c.function.arguments | tojson }}}\n</tool_call>'
    "{% endfor %}<|end|>{% endfor %}<|assistant|>"
)
ADDED = ["<tool_call>", "</tool_call>", "<tool_response>", "</tool_response>"]
# Byte-level BPE shows each byte as a printable character.
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
BYTES = [chr(it) for it in _PRINTABLE] + [chr(256 + n) for n in range(256 - len(_PRINTABLE))]
MERGES = ["t h", "th e", "Ġ the", '" }', '" ,', '" :', 'Ġ "', '{ "', "} }", "i n"]


def write_gguf(path, architecture="llama", *, template=TEMPLATE, added=ADDED, controls=CONTROLS, context=8192):
    """`architecture` is llama (dense), gemma3 (sliding window), mamba (recurrent) or lfm2 (hybrid)."""
    random = np.random.default_rng(7)
    words = BYTES + [merge.replace(" ", "") for merge in MERGES]
    writer = gguf.GGUFWriter(path, architecture)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("dbrx")
    writer.add_token_list([*words, *controls, *added])
    kinds = gguf.TokenType
    writer.add_token_types(
        [kinds.NORMAL] * len(words) + [kinds.CONTROL] * len(controls) + [kinds.USER_DEFINED] * len(added)
    )
    writer.add_token_merges(MERGES)
    writer.add_eos_token_id(len(words))
    writer.add_bos_token_id(len(words))
    writer.add_add_bos_token(False)
    if template:
        writer.add_chat_template(template)
    writer.add_context_length(context)
    writer.add_embedding_length(WIDTH)
    writer.add_block_count(2)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_feed_forward_length(0 if architecture == "mamba" else HIDDEN)
    writer.add_head_count(0 if architecture == "mamba" else HEADS)

    def add(name, *shape):
        values = 1 + random.normal(0, 0.1, shape) if "norm" in name else random.normal(0, 0.2, shape)
        values = -np.abs(values) if name.endswith("ssm_a") else values
        named = name if name.endswith(("ssm_a", "ssm_d", "bias")) else f"{name}.weight"
        writer.add_tensor(named, values.astype(np.float32))

    attention = {f"attn_{it}": (WIDTH, WIDTH) for it in ("q", "k", "v", "output")}
    head_norms = {f"attn_{it}_norm": (WIDTH // HEADS,) for it in "qk"}
    feed = {"ffn_norm": (WIDTH,), "ffn_gate": (HIDDEN, WIDTH), "ffn_up": (HIDDEN, WIDTH), "ffn_down": (WIDTH, HIDDEN)}
    layers = [attention | feed] * 2
    if architecture == "gemma3":
        writer.add_sliding_window(WINDOW)
        writer.add_sliding_window_pattern(2)
        layers = [layers[0] | head_norms | {"post_attention_norm": (WIDTH,), "post_ffw_norm": (WIDTH,)}] * 2
    elif architecture == "lfm2":
        writer.add_head_count_kv([0, HEADS])
        writer.add_shortconv_l_cache(3)
        convolution = {"conv": (WIDTH, 3), "in_proj": (3 * WIDTH, WIDTH), "out_proj": (WIDTH, WIDTH)}
        layers = [{f"shortconv.{name}": it for name, it in convolution.items()} | feed, layers[0] | head_norms]
    elif architecture == "mamba":
        inner, state, rank = 2 * WIDTH, 16, 4
        writer.add_ssm_conv_kernel(4)
        writer.add_ssm_inner_size(inner)
        writer.add_ssm_state_size(state)
        writer.add_ssm_time_step_rank(rank)
        shapes = {"in": (2 * inner, WIDTH), "conv1d": (inner, 4), "conv1d.bias": (inner,), "dt.bias": (inner,)}
        shapes |= {"x": (rank + 2 * state, inner), "dt": (inner, rank), "a": (inner, state), "d": (inner,)}
        layers = [{f"ssm_{name}": it for name, it in (shapes | {"out": (WIDTH, inner)}).items()}] * 2
    add("token_embd", len(words) + len(controls) + len(added), WIDTH)
    add("token_embd_norm" if architecture == "lfm2" else "output_norm", WIDTH)
    for index, layer in enumerate(layers):
        for name, shape in ({"attn_norm": (WIDTH,)} | layer).items():
            add(f"blk.{index}.{name}", *shape)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def write_folder(folder, tokenizer=None, seed=0, **settings):
    """A Llama as Transformers saves one. Returns its weights."""
    folder.mkdir(parents=True, exist_ok=True)
    if tokenizer is None:
        words = BYTES + [merge.replace(" ", "") for merge in MERGES]
        byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
        model = {"type": "BPE", "vocab": {word: id for id, word in enumerate(words)}, "merges": MERGES}
        tokenizer = {"model": model, "pre_tokenizer": byte_level, "decoder": byte_level}
    count = len(tokenizer["model"]["vocab"])
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    added = [
        {"id": count + n, "content": it, "special": it in CONTROLS, **flags} for n, it in enumerate(CONTROLS + ADDED)
    ]
    config = {
        "model_type": "llama",
        "vocab_size": count + len(added),
        "hidden_size": WIDTH,
        "intermediate_size": HIDDEN,
        "num_hidden_layers": 1,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "max_position_embeddings": 2048,
        "rms_norm_eps": 1e-5,
        "rope_theta": 100.0,
    } | settings
    files = {
        "config.json": config,
        "tokenizer.json": {"version": "1.0", "added_tokens": added, **tokenizer},
        "tokenizer_config.json": {"eos_token": "<|end|>", "chat_template": TEMPLATE},
    }
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    layer = {"self_attn.q_proj": (WIDTH, WIDTH), "self_attn.o_proj": (WIDTH, WIDTH), "mlp.down_proj": (WIDTH, HIDDEN)}
    layer |= {f"self_attn.{it}_proj": (WIDTH // 2, WIDTH) for it in "kv"}
    layer |= {f"mlp.{it}_proj": (HIDDEN, WIDTH) for it in ("gate", "up")}
    layer |= {f"{it}_layernorm": (WIDTH,) for it in ("input", "post_attention")}
    shapes = {"model.norm": (WIDTH,)}
    for index in range(config["num_hidden_layers"]):
        shapes |= {f"model.layers.{index}.{name}": shape for name, shape in layer.items()}
    shapes |= dict.fromkeys(("model.embed_tokens", "lm_head"), (config["vocab_size"], WIDTH))
    random = np.random.default_rng(seed)
    weights = {
        f"{name}.weight": random.normal("norm" in name, 0.2, it).astype(np.float16) for name, it in shapes.items()
    }
    for name, shape in shapes.items():
        if (".self_attn." in name and config.get("attention_bias")) or (".mlp." in name and config.get("mlp_bias")):
            weights[f"{name}.bias"] = random.normal(0, 0.5, shape[0]).astype(np.float16)
    save_file(weights, folder / "model.safetensors")
    return weights


def tokens(seed, count):
    return Random(str(seed)).choices(range(256), k=count)


def hub_tokens(tokenizer_file, text):
    return read_tokenizer(Path(tokenizer_file).parent).encode(text, add_special_tokens=False).ids
