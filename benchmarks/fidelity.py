"""How far each back end's odds are from float32's: the mean KL divergence over 2,000 tokens of mixed text.

    pip install torch transformers
    python -m benchmarks.fidelity [HUB_REPO]

The text is prose, Python, a conversation with tools, and requests in other languages, 500 tokens of each.
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.workloads import TURNS
from onhand.backends.base import Part
from onhand.backends.choice import has_llama_cpp
from onhand.backends.loading import shared_weights
from onhand.weights import DEFAULT_MODEL, locate

ROOT = Path(__file__).parent.parent
TOKENS_OF_EACH = 500


def texts(tokenizer):
    turns = json.loads(TURNS.read_text("utf-8"))
    messages = []
    for case in turns["cases"][:4]:
        [(name, arguments)] = case["calls"][0].items()
        call = {"function": {"name": name, "arguments": {key: values[0] for key, values in arguments.items()}}}
        messages.append({"role": "user", "content": case["user"]})
        messages.append({"role": "assistant", "content": "", "tool_calls": [call]})
        messages.append({"role": "tool", "content": case["results"][0]})
    dialogues = "".join(file.read_text("utf-8") for file in sorted(ROOT.glob("benchmarks/fitting/dialogues/*.txt")))
    return {
        "prose": (ROOT / "docs/mcp.md").read_text("utf-8"),
        "Python": (ROOT / "src/onhand/agent/turn.py").read_text("utf-8"),
        "tools": tokenizer.apply_chat_template(messages, tools=turns["tools"][:2], tokenize=False),
        "other languages": "\n".join(line for line in dialogues.splitlines() if not line.isascii()),
    }


def log_odds(logits):
    return torch.log_softmax(torch.as_tensor(logits), -1)


def main(repo):
    tokenizer = AutoTokenizer.from_pretrained(repo)
    original = AutoModelForCausalLM.from_pretrained(repo, dtype=torch.float32)
    samples = {name: tokenizer(text).input_ids[:TOKENS_OF_EACH] for name, text in texts(tokenizer).items()}
    with torch.no_grad():
        exact = {name: log_odds(original(torch.tensor([tokens])).logits[0]) for name, tokens in samples.items()}
    for backend in ["onnx", "llama.cpp"] if has_llama_cpp() else ["onnx"]:
        runner = shared_weights(locate(repo), backend).result().new_runner()
        divergences = {}
        for name, tokens in samples.items():
            runner.rewind(0, 0)
            ours = log_odds(np.array(runner.evaluate([Part(0, tokens, range(len(tokens)))])))
            divergences[name] = (exact[name].exp() * (exact[name] - ours)).sum(-1)
        every = torch.cat(list(divergences.values()))
        parts = ", ".join(f"{name} {values.mean():.3f}" for name, values in divergences.items())
        print(f"{backend}: {every.mean():.3f} over {len(every):,} tokens ({parts})")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else DEFAULT_MODEL)
