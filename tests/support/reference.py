"""Have Transformers and PEFT make tiny random models, and give their logits.

    python -m tests.support.reference FOLDER

Transformers needs an older `tokenizers` than onhand runs best with, so this is a process of its own.
"""

import sys
from pathlib import Path

import numpy as np

VOCABULARY_SIZE = 274
TOKENS = [int(token) for token in np.random.default_rng(0).integers(0, 256, 40)]
_SIZES = {
    "vocab_size": VOCABULARY_SIZE,
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 4,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 512,
    "initializer_range": 0.12,
    "pad_token_id": None,
    "bos_token_id": None,
    "eos_token_id": None,
}
_ROPE = {"rope_type": "default", "rope_theta": 50.0}
_GEMMA = _SIZES | {
    "head_dim": 32,
    "query_pre_attn_scalar": 32,
    "sliding_window": 6,
    "layer_types": ["sliding_attention", "full_attention"] * 2,
    "rope_parameters": {
        "sliding_attention": _ROPE,
        "full_attention": {"rope_type": "linear", "rope_theta": 900.0, "factor": 4.0},
    },
}
_VISION = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
SETTINGS = {
    "smollm3": _SIZES | {"rope_parameters": _ROPE},
    "qwen2": _SIZES | {"rope_parameters": _ROPE},
    "qwen3": _SIZES | {"rope_parameters": _ROPE, "head_dim": 32},
    "gemma3_text": _GEMMA,
    "gemma3": {"text_config": _GEMMA, "vision_config": _VISION},
}
ADAPTED = ["smollm3", "qwen3"]


def main(folder):
    import peft
    import torch
    import transformers

    def save(model, name):
        model.save_pretrained(folder / name)
        np.save(folder / f"{name}.npy", model.eval()(torch.tensor([TOKENS])).logits[0].numpy())

    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    for kind, settings in SETTINGS.items():
        model = transformers.AutoModelForCausalLM.from_config(transformers.AutoConfig.for_model(kind, **settings))
        for parameter in model.parameters():
            if parameter.ndim == 1:  # norms and biases begin as constants, which would hide a mistake
                parameter += torch.randn_like(parameter) * 0.3
        save(model, kind)
        if kind in ADAPTED:
            model.name_or_path = str(folder / kind)
            config = peft.LoraConfig(r=4, lora_alpha=8, target_modules="all-linear", init_lora_weights=False)
            save(peft.get_peft_model(model, config), f"{kind}-adapter")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
