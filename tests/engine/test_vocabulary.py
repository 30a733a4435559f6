import random

import pytest

from onhand.backends.loading import shared_weights
from onhand.engine.vocabulary import BREAK, Transcriber, Vocabulary
from tests.support.tiny import BACKENDS


@pytest.fixture(scope="module", params=BACKENDS)
def vocabulary(request, real_path):
    return Vocabulary(shared_weights(real_path, request.param).result())


def test_guarded_text_keeps_its_characters_and_holds_no_marker(vocabulary):
    generator = random.Random(0)
    pieces = [*list(vocabulary.markers)[:24], "<", "<|", ">", "tool_call", "</", "é青", " ", "\n", BREAK]
    for _ in range(500):
        text = "".join(generator.choices(pieces, k=6))
        tokens = vocabulary.encode(vocabulary.guard(text))
        assert not vocabulary.reserved & set(tokens)
        assert vocabulary.decode(tokens) == text.replace(BREAK, "")


def test_ordinary_text_is_left_alone(vocabulary):
    assert vocabulary.guard("a <b> [c] <tool_cal") == "a <b> [c] <tool_cal"


def test_a_generated_marker_is_whole_only_if_it_was_its_token(vocabulary):
    transcriber = Transcriber(vocabulary, ())
    tokens = [*vocabulary.encode_text("🎉<tool_call>"), vocabulary.markers["<tool_call>"]]
    assert "".join(map(transcriber.add, tokens)) == f"🎉<tool_call{BREAK}><tool_call>"
