import re

import pytest

from onhand.backends.llama_cpp.weights import LlamaWeights
from onhand.engine.vocabulary import Vocabulary
from onhand.formats.families import FAMILIES, REASONINGS
from onhand.messages import ToolCall
from tests.support.tiny import write_gguf


@pytest.fixture(scope="session", params=["markers as tokens", "markers as text"])
def vocabulary(request, tmp_path_factory):
    """Any marker of any family may be a token in one model's vocabulary, and plain text in another's."""
    samples = [it.write([ToolCall("", "f", {"a": ""})]) for family in FAMILIES for it in family.layouts]
    samples += [it.opener + it.closer + it.then for it in REASONINGS]
    samples += ["<|call|><|return|>"]  # without these, llama.cpp takes <|end|> to end the reply
    markers = set(re.findall(r"<[^<>=\s]+>|\[[A-Z_/]+\]", " ".join(samples))) - {"</parameter>", "</function>"}
    path = tmp_path_factory.mktemp("tiny") / "m.gguf"
    write_gguf(path, controls=["<|stop|>"], added=sorted(markers) if "tokens" in request.param else [])
    return Vocabulary(LlamaWeights(path, vocabulary_only=True))
