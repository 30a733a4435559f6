"""What a local model needs to write replies in one family's format. It is built once and serves every reply."""

from collections import defaultdict

from onhand.engine.vocabulary import Vocabulary
from onhand.errors import ModelError
from onhand.formats.detect import Traits
from onhand.formats.grammar import ReplyGrammar
from onhand.formats.parser import Forms
from onhand.messages import ToolCall
from onhand.models.constraining import Constrainer
from onhand.models.guessing import Phrasebook, Spelling


class ReplyFormat:
    def __init__(self, vocabulary: Vocabulary, traits: Traits) -> None:
        family, markers = traits.family, vocabulary.markers
        self.vocabulary = vocabulary
        self._layout = family.layouts[0]
        self.reasoning = traits.reasoning
        self.ends = vocabulary.ends | {markers[stop] for stop in family.stops if stop in markers}
        if not self.ends:
            raise ModelError("This model's vocabulary has no end token, so its replies would never finish.")
        grammar = ReplyGrammar(family, traits.reasoning, markers, self.ends)
        self.constrainer = Constrainer(vocabulary, grammar, self.ends)
        reasonings = [traits.reasoning] if traits.reasoning else []
        self.forms = Forms([family], reasonings)
        self.forms_in_prose = Forms([family], reasonings, reads_bare=False)
        self.markers = grammar.own_markers()
        """The marker tokens that mean something in this format."""
        self.openers = frozenset(vocabulary.encode_more(layout.trigger)[0] for layout in family.layouts)
        """The tokens with which a call can begin."""
        self.spelling = Spelling(vocabulary, family.layouts[0])
        self.phrasebooks: dict[str, Phrasebook] = defaultdict(Phrasebook)
        """By audience."""

    def before_name(self) -> list[int]:
        """The tokens of a call, up to its tool's name."""
        return self.vocabulary.encode_more(self._layout.write([ToolCall("", "NAME")]).partition("NAME")[0])
