"""Carry a `tokenizer.json` and its chat template over to a GGUF."""

import re
from pathlib import Path
from typing import Any

import gguf
from gguf import TokenType

from onhand.weights.config import Config, read_json

_LLAMA3_SPLIT = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
WHOLE_WORDS_FIRST = "whole words first"
SPACE = "▁"  # as SentencePiece writes it
_IMAGE_TOKEN = "<image_soft_token>"
# llama.cpp knows the ways of splitting text by name. The key lists the splits, in order.
PRE_TOKENIZERS = {
    ("ByteLevel",): "gpt-2",
    ("Digits", "ByteLevel"): "smollm",
    (_LLAMA3_SPLIT,): "dbrx",
    (_LLAMA3_SPLIT, WHOLE_WORDS_FIRST): "llama-bpe",
    (_LLAMA3_SPLIT.replace("{1,3}", ""),): "qwen2",
}


def write_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: Config) -> None:
    tokenizer = read_json(folder / "tokenizer.json")
    settings = read_json(folder / "tokenizer_config.json")
    model = tokenizer.get("model", {})
    if model.get("type") != "BPE":
        raise ValueError("it has no tokenizer.json of the BPE kind")
    # Gemma's tokenizers have a token for images that its smaller models lack.
    added = {token["id"]: token for token in tokenizer.get("added_tokens", ()) if token["content"] != _IMAGE_TOKEN}
    ids: dict[str, int] = model["vocab"] | {token["content"]: id for id, token in added.items()}
    texts = {id: text for text, id in ids.items()}
    if max(texts) >= config["vocab_size"]:
        raise ValueError("its tokenizer has more tokens than its weights")
    merges = [pair.split(" ") if isinstance(pair, str) else pair for pair in model["merges"]]
    sentencepiece = bool(model.get("byte_fallback"))

    def kind(id: int) -> TokenType:
        if id in added and not (sentencepiece and set(texts[id]) == {SPACE}):
            return TokenType.CONTROL if added[id]["special"] else TokenType.USER_DEFINED
        if id not in texts:
            return TokenType.UNUSED
        is_byte = sentencepiece and re.fullmatch("<0x[0-9A-F]{2}>", texts[id])
        return TokenType.BYTE if is_byte else TokenType.NORMAL

    tokens = [texts.get(id, f"[unused {id}]") for id in range(config["vocab_size"])]
    writer.add_token_list(tokens)
    writer.add_token_types([kind(id) for id in range(len(tokens))])
    if sentencepiece:
        # llama.cpp merges the pair whose result scores highest, so a score is a rank, negated.
        ranks = {"".join(pair): rank for rank, pair in reversed(list(enumerate(merges)))}
        steps = _steps(tokenizer, "normalizer") + _steps(tokenizer, "pre_tokenizer")
        prefixed = any(it["type"] == "Prepend" or it.get("prepend_scheme", "never") != "never" for it in steps)
        writer.add_tokenizer_model("llama")
        writer.add_token_scores([-float(ranks.get(token, len(merges))) for token in tokens])
        writer.add_add_space_prefix(prefixed)
    else:
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre(_pre_tokenizer(tokenizer))
        writer.add_token_merges([" ".join(pair) for pair in merges])

    def named(role: str) -> list[int]:
        """The ids that any of the settings files give to a role."""
        token = settings.get(f"{role}_token")
        found = [ids.get(token["content"] if isinstance(token, dict) else token or "")]
        for source in (read_json(folder / "generation_config.json"), config):
            given = source.get(f"{role}_token_id")
            found += given if isinstance(given, list) else [given]
        return [id for id in dict.fromkeys(found) if id is not None]

    end_roles = (writer.add_eos_token_id, writer.add_eot_token_id, writer.add_eom_token_id)
    for add, id in zip(end_roles, named("eos"), strict=False):
        add(id)
    for id in named("bos")[:1]:
        writer.add_bos_token_id(id)
    frames = [step["single"] for step in _steps(tokenizer, "post_processor") if "single" in step]
    writer.add_add_bos_token(any("SpecialToken" in frame[0] for frame in frames))
    file = folder / "chat_template.jinja"
    if template := file.read_text("utf-8-sig") if file.exists() else settings.get("chat_template"):
        writer.add_chat_template(template)


def _steps(tokenizer: Config, stage: str) -> list[dict[str, Any]]:
    step = tokenizer.get(stage)
    if not step:
        return []
    return next(it for it in step.values() if isinstance(it, list)) if step["type"] == "Sequence" else [step]


def _pre_tokenizer(tokenizer: Config) -> str:
    steps = _steps(tokenizer, "pre_tokenizer")
    splits = [it.get("pattern", {}).get("Regex", it["type"]) for it in steps if it.get("use_regex", True)]
    if tokenizer["model"].get("ignore_merges"):
        splits.append(WHOLE_WORDS_FIRST)
    if tuple(splits) not in PRE_TOKENIZERS or any(step.get("add_prefix_space") for step in steps):
        raise ValueError("its tokenizer splits text in a way that the importer does not know")
    return PRE_TOKENIZERS[tuple(splits)]
