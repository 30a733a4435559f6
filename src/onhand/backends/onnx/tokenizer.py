"""From the vocabulary in a GGUF that onhand imported, to a tokenizer for the `tokenizers` library."""

from typing import Any

from gguf import TokenType
from gguf.vocab import bytes_to_unicode

from onhand.backends.base import Pieces
from onhand.weights.gguf_file import GgufFile
from onhand.weights.tokenizer import PRE_TOKENIZERS, SPACE, WHOLE_WORDS_FIRST

Json = dict[str, Any]

_ADDED_KINDS = (TokenType.CONTROL, TokenType.USER_DEFINED)


class StoredVocabulary:
    def __init__(self, file: GgufFile) -> None:
        self._file = file
        self._tokens: list[str] = file.array("tokenizer.ggml.tokens")
        self._kinds: list[int] = file.array("tokenizer.ggml.token_type")
        self._is_sentencepiece = file.settings["tokenizer.ggml.model"] == "llama"

    def pieces(self) -> Pieces:
        pieces = Pieces([], [], [])
        byte_of_letter = {letter: byte for byte, letter in bytes_to_unicode().items()}
        for id, (token, kind) in enumerate(zip(self._tokens, self._kinds, strict=True)):
            if kind == TokenType.CONTROL:
                pieces.controls.append(id)
            elif kind == TokenType.USER_DEFINED:
                pieces.added.append(id)
            pieces.texts.append(self._bytes_of(token, kind, byte_of_letter))
        return pieces

    def tokenizer_json(self) -> Json:
        flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized", "special"), False)
        ids, added = {}, []
        for id, (token, kind) in enumerate(zip(self._tokens, self._kinds, strict=True)):
            ids[token] = id
            if kind in _ADDED_KINDS:
                added.append({"id": id, "content": token, **flags})
        tokenizer = self._sentencepiece(ids) if self._is_sentencepiece else self._byte_level()
        tokenizer["model"] |= {"type": "BPE", "vocab": ids}
        return tokenizer | {"version": "1.0", "added_tokens": added}

    def _bytes_of(self, token: str, kind: int, byte_of_letter: dict[str, int]) -> bytes:
        if kind in _ADDED_KINDS:
            return token.encode()
        if kind == TokenType.UNUSED:
            return b""
        if kind == TokenType.BYTE:
            return bytes.fromhex(token.removeprefix("<0x").removesuffix(">"))
        if self._is_sentencepiece:
            return token.replace(SPACE, " ").encode()
        return bytes(byte_of_letter[letter] for letter in token if letter in byte_of_letter)

    def _byte_level(self) -> Json:
        splits_by_name = {name: splits for splits, name in PRE_TOKENIZERS.items()}
        splits = splits_by_name[self._file.settings["tokenizer.ggml.pre"]]
        steps: list[Json] = []
        for split in splits:
            if split == "Digits":
                steps.append({"type": "Digits", "individual_digits": True})
            elif split not in ("ByteLevel", WHOLE_WORDS_FIRST):
                steps.append({"type": "Split", "pattern": {"Regex": split}, "behavior": "Isolated", "invert": False})
        uses_regex = "ByteLevel" in splits
        steps.append({"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": uses_regex})
        model = {"merges": self._file.array("tokenizer.ggml.merges"), "ignore_merges": WHOLE_WORDS_FIRST in splits}
        return {"pre_tokenizer": {"type": "Sequence", "pretokenizers": steps}, "model": model}

    def _sentencepiece(self, ids: dict[str, int]) -> Json:
        """The GGUF has no merges. Any two tokens that make a third are merged, the third's score deciding the order."""
        scores = self._file.array("tokenizer.ggml.scores")
        merges = []
        for token in sorted(ids, key=lambda token: -scores[ids[token]]):
            cuts = range(1, len(token)) if self._kinds[ids[token]] == TokenType.NORMAL else ()
            merges += [[token[:cut], token[cut:]] for cut in cuts if token[:cut] in ids and token[cut:] in ids]
        steps: list[Json] = [{"type": "Replace", "pattern": {"String": " "}, "content": SPACE}]
        if self._file.settings["tokenizer.ggml.add_space_prefix"]:
            steps.insert(0, {"type": "Prepend", "prepend": SPACE})
        model = {"merges": merges, "byte_fallback": True}
        return {"normalizer": {"type": "Sequence", "normalizers": steps}, "model": model}
