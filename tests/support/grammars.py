"""Ask a family's grammar, compiled for a real llama.cpp vocabulary, whether it accepts a text."""

from onhand.engine.constraint import Grammars
from onhand.engine.vocabulary import BREAK
from onhand.formats.grammar import ReplyGrammar


class Judge:
    def __init__(self, vocabulary, family, reasoning=None):
        self.vocabulary = vocabulary
        self.grammar = ReplyGrammar(family, reasoning, vocabulary.markers, vocabulary.ends)
        self.grammars = Grammars(vocabulary, vocabulary.ends)

    def start(self, tools, **options):
        return self.grammars.start(self.grammar.build(tools, **options))

    def accepts(self, guarded, tools, **options):
        """Whether the text is a whole reply. Markers in it are tokens, unless they are guarded."""
        constraint = self.start(tools, **options)
        for token in (token for part in guarded.split(BREAK) for token in self.vocabulary.encode_more(part)):
            if not constraint.allows([token]):
                return False
            constraint.accept(token)
        assert not constraint.allowed().all(), "llguidance gave up"
        return bool(constraint.allowed()[min(self.vocabulary.ends)])
