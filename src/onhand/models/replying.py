"""One reply of a local model: its sampling, its budgets and its events."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal

from onhand.engine.cache import PrefixCache
from onhand.engine.decode import Decoding
from onhand.engine.drafting import Drafter
from onhand.engine.llama import Interrupt, Interrupted
from onhand.engine.sampling import Sampler
from onhand.engine.vocabulary import BREAK, Transcriber, Vocabulary
from onhand.errors import ModelError
from onhand.events import CallReady, CallStarted, Notice, Opening, ParseEvent, ReplyEnd, ReplyEvent, Restart, TextDelta
from onhand.formats.cursor import Cursor, Finder
from onhand.formats.detect import Traits
from onhand.formats.grammar import ReplyGrammar
from onhand.formats.parser import Forms, Parser
from onhand.messages import Usage
from onhand.models.base import Request
from onhand.models.constraining import Constrainer
from onhand.models.guessing import Guesses, Phrasebook, Spelling
from onhand.models.json_keys import UniqueKeys
from onhand.models.odds import Tracer, margin_of
from onhand.models.progress import Progress
from onhand.models.prompting import Prompt, Prompter, map_strings

_LONGEST_WAIT_TO_CLOSE = 32
"""In tokens: enough to finish a key and begin its value."""


class _StopTexts:
    """Ends the prose before the first of some texts."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._finder, self._cursor = Finder(texts), Cursor()
        self.reached = False

    def pass_on(self, events: Iterable[ReplyEvent], last: bool = False) -> Iterator[ReplyEvent]:
        for event in events:
            if isinstance(event, TextDelta):
                self._cursor.feed(event.text)
                yield from self._certain(False)
            elif not self.reached:
                yield from self._certain(True)
                yield event
        yield from self._certain(last)

    def _certain(self, closed: bool) -> Iterator[TextDelta]:
        if not self.reached:
            self._cursor.closed = closed
            text, found = self._finder.scan(self._cursor)
            self.reached = bool(found)
            yield from [TextDelta(text)] * bool(text)


class Replier:
    """Writes replies in one family's format."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        prompter: Prompter,
        traits: Traits,
        cache: PrefixCache,
        forcing: bool,
        guessing: bool,
    ) -> None:
        self._prompter = prompter
        self._vocabulary, self._reasoning, self._cache = vocabulary, traits.reasoning, cache
        self._drafter, self._guessing = Drafter(vocabulary.pieces) if forcing else None, guessing
        self._spelling = Spelling(vocabulary, traits.family.layouts[0])
        self._phrasebooks: dict[str, Phrasebook] = defaultdict(Phrasebook)  # by audience
        family, markers = traits.family, vocabulary.markers
        self._ends = vocabulary.ends | {markers[stop] for stop in family.stops if stop in markers}
        if not self._ends:
            raise ModelError("This model's vocabulary has no end token, so its replies would never finish.")
        grammar = ReplyGrammar(family, traits.reasoning, markers, self._ends)
        self._constrainer = Constrainer(vocabulary, grammar, self._ends)
        self._forms = Forms([family], [traits.reasoning] if traits.reasoning else [])
        self._meaningful = grammar.own_markers()
        self._openers = frozenset(vocabulary.encode_more(layout.trigger)[0] for layout in family.layouts)

    def reply(self, request: Request, prompt: Prompt, interrupt: Interrupt) -> Iterator[ReplyEvent]:
        opened = self._reasoning if prompt.thought == "open" else None
        progress = Progress(request, Parser(self._forms, request.callable_tools, constrained=True, reasoning=opened))
        transcriber, stop = Transcriber(self._vocabulary, self._meaningful), _StopTexts(request.stop)
        sampler = Sampler(
            top_k=request.top_k,
            top_p=request.top_p,
            min_p=request.min_p,
            seed=request.seed,
            presence_penalty=request.presence_penalty,
            frequency_penalty=request.frequency_penalty,
            logit_bias=request.logit_bias,
        )
        tracer = Tracer()
        constraint = self._constrainer.start(request, prompt.thought)
        # Drafts move the logits in their last digits, which is enough to change a seeded draw now and then.
        guesses = None
        written: list[bytes] = []
        if self._guessing and (request.seed is None or not request.prose_temperature):
            phrasebook = self._phrasebooks[request.audience]
            guesses = Guesses(self._spelling, phrasebook, request.messages, self._prompter.likely_tools(request))
        decoding = Decoding(self._cache, prompt, constraint, sampler, self._ends, interrupt, self._drafter, guesses)
        if request.lead and prompt.thought == "over":
            decoding.insert(self._vocabulary.encode_text(request.lead))
        keys = UniqueKeys() if request.answer_schema is not None else None
        if keys:
            decoding.permits = lambda token: keys.allows(self._vocabulary.pieces[token])
        finish: Literal["stop", "length", "cancelled"] = "stop"
        is_closing, looped_tokens = False, 0
        self._tune(sampler, progress)
        try:
            for token in decoding:
                if not written and decoding.logits is not None and request.callable_tools:
                    yield Opening(decoding.logits.copy(), max(margin_of(decoding.logits, it) for it in self._openers))
                written.append(self._vocabulary.pieces[token])
                was_in_call = progress.parser.in_call
                events = progress.advance(transcriber.add(token))
                if keys and not (progress.calling or progress.parser.in_reasoning):
                    keys.add(written[-1])
                tracer.observe(token, written[-1], decoding.logits, was_in_call, progress.parser.in_call)
                yield from stop.pass_on(tracer.with_odds(map(_unguarded, events)))
                for name in (event.name for event in events if isinstance(event, CallStarted)):
                    # The grammar admits every tool. One that was left out is shown before its arguments are written.
                    if prompt.shortlist is not None and name not in prompt.shortlist:
                        prompt = self._prompter.build(request, [*prompt.shortlist, name])
                        decoding.prompt = prompt
                if stop.reached or constraint.finished:
                    break
                if not is_closing and (runaway := progress.runaway):
                    # JSON that loops is closed at the first place where that leaves it valid.
                    is_closing = keys is not None and decoding.insert(self._vocabulary.encode_text(keys.closing))
                    looped_tokens += 1
                    if is_closing or keys is None or looped_tokens > _LONGEST_WAIT_TO_CLOSE:
                        yield Notice(runaway)
                        if not is_closing:
                            finish = "length"
                            break
                if interrupt.is_set() or progress.out_of_tokens:
                    finish = "cancelled" if interrupt.is_set() else "length"
                    break
                if self._reasoning and progress.thought_enough:
                    decoding.insert(self._vocabulary.encode_more(self._reasoning.closer))
                sampler.seen[token] += 1
                self._tune(sampler, progress)
        except Interrupted:
            finish = "cancelled"
        yield from stop.pass_on(tracer.with_odds(map(_unguarded, progress.parser.close())), last=True)
        if decoding.out_of_room:
            finish = "length"
            yield Notice(f"The reply was cut off because the context of {self._cache.limit:,} tokens is full.")
        usage = Usage(len(prompt.tokens), progress.total, decoding.cached, decoding.steps)
        if guesses:
            guesses.remember(b"".join(written))
        yield ReplyEnd(finish, usage, prompt.shortlist)

    def _tune(self, sampler: Sampler, progress: Progress) -> None:
        request = progress.request
        sampler.temperature = request.call_temperature if progress.calling else request.prose_temperature
        if progress.calling:
            sampler.seen = Counter()  # a call must be free to repeat what was said
        # Whether to call is part of the call, so it is not left to the temperature of prose.
        sampler.decisive = frozenset()
        if request.tools and not (request.call_temperature or progress.calling or progress.parser.in_reasoning):
            sampler.decisive = self._openers & self._meaningful if progress.begun else self._openers


def _unguarded(event: ParseEvent) -> ParseEvent:
    if isinstance(event, CallReady):
        return CallReady(replace(event.call, arguments=map_strings(event.call.arguments, _without_breaks)))
    return event if isinstance(event, CallStarted | Restart) else replace(event, text=_without_breaks(event.text))


def _without_breaks(text: str) -> str:
    return text.replace(BREAK, "")
