"""One reply of a local model: its sampling, its budgets and its events."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Literal

from onhand.engine.drafting import Drafter
from onhand.engine.jobs import Work
from onhand.engine.sampling import Sampler
from onhand.engine.sequence import ReplySequence
from onhand.engine.vocabulary import BREAK, Transcriber
from onhand.events import CallReady, CallStarted, Notice, Opening, ParseEvent, ReplyEnd, ReplyEvent, Restart, TokenOdds
from onhand.formats.parser import Parser
from onhand.messages import Usage
from onhand.models.bare_calls import FIRST_CHARACTERS, BareCallWatch
from onhand.models.base import Request
from onhand.models.guessing import Guesses
from onhand.models.json_keys import UniqueKeys
from onhand.models.odds import Tracer, margin_of, odds_of
from onhand.models.progress import Progress
from onhand.models.prompting import Prompt, Prompter, map_strings
from onhand.models.reply_format import ReplyFormat
from onhand.models.stop_texts import StopTexts

Finish = Literal["stop", "length"]

_USUAL_MIN_P = 0.05
_LONGEST_WAIT_TO_CLOSE = 32
"""In tokens: enough to finish a key of a JSON answer and begin its value."""


class ReplyWriter:
    def __init__(
        self,
        request: Request,
        prompt: Prompt,
        prompter: Prompter,
        format: ReplyFormat,
        drafter: Drafter | None,
        emit: Callable[[ReplyEvent], None],
    ) -> None:
        self._prompter = prompter
        self._format = format
        self._vocabulary = format.vocabulary
        self._drafter = drafter
        self._emit = emit
        self._stop_texts = StopTexts(request.stop)
        self._guesses: Guesses | None = None
        self._earlier = Usage()
        """What was spent before the answer was begun again."""
        self._start(request, prompt)

    def _start(self, request: Request, prompt: Prompt) -> None:
        format = self._format
        self._request = request
        self._prompt = prompt
        may_be_prose = not request.call_required and request.answer_schema is None
        forms = format.forms_in_prose if may_be_prose else format.forms
        reasoning = format.reasoning if prompt.thought == "open" else None
        self._parser = Parser(forms, request.callable_tools, constrained=True, reasoning=reasoning)
        if request.is_raw:
            self._parser.keep_opening_space()
        self._watch = BareCallWatch(request.tools if may_be_prose else ())
        self._progress = Progress(request, self._parser)
        self._transcriber = Transcriber(format.vocabulary, format.markers)
        self._tracer = Tracer()
        self._keys = UniqueKeys() if request.answer_schema is not None else None
        self._tokens: list[int] = []
        self._token_odds: list[TokenOdds] = []
        self._thought_tokens = 0
        self._looped_tokens = 0
        self._is_closing = False
        self._sampler = _sampler_for(request)
        constraint = format.constrainer.start(request, prompt.thought)
        context_size = self._prompter.context_size
        self._sequence = ReplySequence(prompt, constraint, self._sampler, format.ends, context_size, self._drafter)
        if keys := self._keys:
            self._sequence.permits = lambda token: keys.allows(format.vocabulary.pieces[token])
        if request.lead and prompt.thought == "over":
            self._sequence.insert(format.vocabulary.encode_text(request.lead))

    def use_guesses(self) -> None:
        request, format = self._request, self._format
        # Drafts move the logits in their last digits, which is enough to change a seeded draw now and then.
        if request.seed is not None and request.prose_temperature:
            return
        likely_tools = self._prompter.likely_tools(request)
        self._guesses = Guesses(format.spelling, format.phrasebooks[request.audience], request.messages, likely_tools)
        self._sequence.guesser = self._guesses

    def work(self) -> Work:
        finish = None
        while finish is None:
            if self._watch.name:
                self._start_again(self._watch.name)
            sequence = self._sequence
            self._tune_sampler()
            token = sequence.next_token()
            if token is not None:
                self._write(token)
                finish = None if self._watch.name else self._reason_to_finish()
            elif sequence.finished:
                finish = "stop"
            else:
                sequence.accept((yield sequence.propose()))
        self._end(finish)

    def _start_again(self, name: str) -> None:
        """After any reasoning, the answer began as a bare call. It is written as a proper one, or else as prose."""
        request, format, vocabulary = self._request, self._format, self._vocabulary
        thought = self._tokens[: self._thought_tokens]
        if thought and format.reasoning:
            thought += vocabulary.encode_more(format.reasoning.then)
        prompt = replace(self._prompt, tokens=self._prompt.tokens + thought, thought="over")
        self._earlier = replace(self._usage(), completion_tokens=len(thought))
        if request.max_total_tokens:
            request = replace(request, max_total_tokens=max(request.max_total_tokens - len(thought), 1))
        if any(tool.name == name for tool in request.callable_tools):
            self._start(replace(request, tool_choice="required", lead=""), prompt)
            self._sequence.insert(format.before_name() + vocabulary.encode_text(name))
        else:
            self._start(request, prompt)
            self._watch = BareCallWatch(())
            self._sequence.permits = self._begins_no_call
        self._sequence.guesser = self._guesses

    def _begins_no_call(self, token: int) -> bool:
        first_character = self._vocabulary.text_of(token).lstrip()[:1]
        return self._progress.begun or first_character not in set(FIRST_CHARACTERS)

    def _write(self, token: int) -> None:
        parser, progress, logits = self._parser, self._progress, self._sequence.logits
        is_first = not self._tokens and not self._earlier.prompt_tokens
        if is_first and logits is not None and self._request.callable_tools:
            call_margin = max(margin_of(logits, opener) for opener in self._format.openers)
            self._emit(Opening(logits.copy(), call_margin))
        piece = self._vocabulary.pieces[token]
        self._tokens.append(token)
        self._sampler.seen[token] += 1
        was_in_call, was_reasoning = parser.in_call, parser.in_reasoning
        events = progress.advance(self._transcriber.add(token))
        if was_reasoning:
            self._thought_tokens = len(self._tokens)
        is_prose = not (progress.calling or parser.in_reasoning)
        if self._keys and is_prose:
            self._keys.add(piece)
        if self._request.logprobs is not None and is_prose and not was_reasoning:
            self._token_odds.append(odds_of(token, logits, self._request.logprobs, self._vocabulary.pieces))
        self._tracer.observe(token, piece, logits, was_in_call, parser.in_call)
        self._pass_on(events)
        for event in events:
            if isinstance(event, CallStarted):
                self._show_tool(event.name)
        if self._format.reasoning and progress.thought_enough:
            self._sequence.insert(self._vocabulary.encode_more(self._format.reasoning.closer))

    def _show_tool(self, name: str) -> None:
        """The grammar admits every tool. One that the shortlist left out is shown before its arguments are written."""
        shortlist = self._prompt.shortlist
        if shortlist is not None and name not in shortlist:
            self._prompt = self._prompter.build(self._request, [*shortlist, name])
            self._sequence.replace_prompt(self._prompt)

    def _reason_to_finish(self) -> Finish | None:
        if self._stop_texts.reached or self._sequence.constraint.finished:
            return "stop"
        runaway = self._progress.runaway
        if runaway and not self._is_closing and not self._close_json(runaway):
            self._emit(Notice(runaway))
            return "length"
        return "length" if self._progress.out_of_tokens else None

    def _close_json(self, notice: str) -> bool:
        """A JSON answer that loops is closed at the first place where that leaves it valid. False if none comes."""
        if self._keys is None:
            return False
        self._looped_tokens += 1
        self._is_closing = self._sequence.insert(self._vocabulary.encode_text(self._keys.closing))
        if self._is_closing:
            self._emit(Notice(notice))
        return self._is_closing or self._looped_tokens <= _LONGEST_WAIT_TO_CLOSE

    def _end(self, finish: Finish) -> None:
        sequence = self._sequence
        self._pass_on(self._parser.close(), last=True)
        if finish == "stop" and sequence.out_of_room and not self._stop_texts.reached:
            finish = "length"
            self._emit(
                Notice(f"The reply was cut off because the context of {sequence.context_size:,} tokens is full.")
            )
        if self._guesses:
            self._guesses.remember(b"".join(self._vocabulary.pieces[token] for token in self._tokens))
        end = ReplyEnd(finish, self._usage(), self._prompt.shortlist)
        self._emit(replace(end, stop_text=self._stop_texts.reached, token_odds=tuple(self._token_odds)))

    def _usage(self) -> Usage:
        written = Usage(completion_tokens=self._progress.total, steps=self._sequence.steps)
        if self._earlier.prompt_tokens:
            return self._earlier + written
        return replace(written, prompt_tokens=len(self._prompt.tokens), cached_tokens=self._sequence.cached)

    def _pass_on(self, events: Iterable[ParseEvent], last: bool = False) -> None:
        with_odds = self._tracer.with_odds(self._watch.pass_on(map(_without_breaks_in, events), last))
        for event in self._stop_texts.pass_on(with_odds, last):
            self._emit(event)

    def _tune_sampler(self) -> None:
        request, progress, sampler, format = self._request, self._progress, self._sampler, self._format
        sampler.temperature = request.prose_temperature
        if progress.calling:
            sampler.temperature = request.call_temperature
            sampler.seen = Counter()  # a call must be free to repeat what was said
        # Whether to call is part of the call, so it is not left to the temperature of prose.
        sampler.decisive = frozenset()
        if request.tools and not (request.call_temperature or progress.calling or self._parser.in_reasoning):
            sampler.decisive = format.openers & format.markers if progress.begun else format.openers


def _sampler_for(request: Request) -> Sampler:
    return Sampler(
        top_k=request.top_k or 0,
        top_p=1 if request.top_p is None else request.top_p,
        min_p=_USUAL_MIN_P if request.min_p is None else request.min_p,
        seed=request.seed,
        presence_penalty=request.presence_penalty,
        frequency_penalty=request.frequency_penalty,
        repetition_penalty=request.repetition_penalty,
        logit_bias=request.logit_bias,
    )


def _without_breaks_in(event: ParseEvent) -> ParseEvent:
    if isinstance(event, CallReady):
        return CallReady(replace(event.call, arguments=map_strings(event.call.arguments, _without_breaks)))
    if isinstance(event, CallStarted | Restart):
        return event
    return replace(event, text=_without_breaks(event.text))


def _without_breaks(text: str) -> str:
    return text.replace(BREAK, "")
