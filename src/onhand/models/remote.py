"""A model behind any OpenAI-compatible endpoint."""

import asyncio
import json
import os
import random
from collections.abc import AsyncIterator, Callable, Generator
from dataclasses import replace
from functools import cache
from typing import Any

import httpx2

from onhand.errors import ContextOverflowError, ModelError
from onhand.events import ReasoningDelta, ReplyEvent, ReplyStart, Restart, TextDelta
from onhand.models.base import Request, clip_by_estimate, relay
from onhand.models.choice import held_to_tool_choice
from onhand.models.chunks import ChunkReader, body_of
from onhand.models.echoes import origin_of
from onhand.models.quirks import Quirks, is_overflow
from onhand.workers import after_fork, background_loop, on_loop

_KEY_VARIABLES = {"api.openai.com": "OPENAI_API_KEY", "api.luv13.ai": "LUV13_API_KEY"}
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_MALFORMED = (400, 422)
_FIRST_WAIT_SECONDS = 0.5
_LONGEST_WAIT_SECONDS = 60


class _Transient(Exception):
    def __init__(self, reason: str, wait: float | None = None) -> None:
        super().__init__(reason)
        self.wait = wait


class _Once:
    """Passes on a reply's events so that text which a retry only repeats is not given twice."""

    def __init__(self, emit: Callable[[ReplyEvent], None]) -> None:
        self._emit = emit
        self._given: list[str] = []
        self._ahead = ""  # text given by an earlier attempt that this one has not reached
        self._caught_up: list[str] = []
        self._started = False

    def retry(self) -> None:
        self._ahead, self._caught_up = "".join(self._given), []

    def __call__(self, event: ReplyEvent) -> None:
        if isinstance(event, ReplyStart | ReasoningDelta):
            if isinstance(event, ReasoningDelta) or not self._started:
                self._emit(event)
            self._started = True
            return
        text = event.text if isinstance(event, TextDelta) else ""
        if self._ahead and text and self._ahead[: len(text)] == text[: len(self._ahead)]:
            self._caught_up.append(text)
            text, self._ahead = text[len(self._ahead) :], self._ahead[len(text) :]
        elif self._ahead or isinstance(event, Restart):
            self._emit(Restart())
            text = "" if isinstance(event, Restart) else "".join(self._caught_up) + text
            self._given, self._ahead = [], ""
        if text:
            self._given.append(text)
            self._emit(TextDelta(text))
        if not isinstance(event, TextDelta | Restart):
            self._emit(event)


@cache
def _client(through_proxy: bool) -> httpx2.AsyncClient:
    # Redirects are not followed, so a key goes only where it was meant to.
    return httpx2.AsyncClient(trust_env=through_proxy, follow_redirects=False)


after_fork(_client.cache_clear)  # its connections belong to the parent's event loop


class RemoteModel:
    """Everything in the conversation, tool results included, is sent to `base_url`.

    Args:
        base_url: Such as `http://localhost:11434/v1`.
        name: The model's name there.
        api_key: Sent to this endpoint only.
        api_key_env: The name of an environment variable that holds the key.
        timeout: Seconds of silence after which an attempt is given up.
        retries: Further attempts after a rate limit, a server error, a timeout or a dropped connection.
        review: False turns the guards off.
    """

    def __init__(
        self,
        base_url: str,
        name: str,
        api_key: str | None = None,
        *,
        api_key_env: str | None = None,
        timeout: float = 120,
        retries: int = 3,
        review: bool = True,
    ) -> None:
        try:
            url = httpx2.URL(base_url)
        except httpx2.InvalidURL:
            url = httpx2.URL()
        if url.scheme not in ("http", "https") or not url.host or url.userinfo:
            raise ModelError("The base URL must be like https://host/v1, with any key given apart from it.")
        if api_key is None and api_key_env and not os.environ.get(api_key_env):
            raise ModelError("The environment variable that should hold the API key is not set.")
        variable = api_key_env or (url.scheme == "https" and _KEY_VARIABLES.get(url.host)) or ""
        self._key = (os.environ.get(variable, "") if api_key is None else api_key).strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise ModelError("The API key has characters that cannot be sent in a header.")
        path = url.path.rstrip("/").removesuffix("/chat/completions")
        self._url = url.copy_with(path=f"{path}/chat/completions")
        self.base_url = str(url.copy_with(path=path, query=None))
        self.name, self.timeout, self.retries = name, timeout, retries
        self.review = review
        self._origin = origin_of(self.base_url, name)
        self._quirks = Quirks(url.host)

    def clip(self, text: str, max_tokens: int) -> str:
        return clip_by_estimate(text, max_tokens)

    def reply(self, request: Request) -> Generator[ReplyEvent, None, None]:
        return held_to_tool_choice(self._unchecked_reply, request)

    def _unchecked_reply(self, request: Request) -> Generator[ReplyEvent, None, None]:
        return relay(lambda emit: on_loop(self._reply(request, _Once(emit)), background_loop("remote")), request.cancel)

    async def _reply(self, request: Request, emit: _Once) -> None:
        # The endpoint counts calls, typed answers and reasoning against `max_tokens`, and onhand does not.
        roomy = request
        if request.max_tokens:
            extra = (request.max_call_tokens or 0) + (request.max_reasoning_tokens or 0)
            roomy = replace(request, max_tokens=request.max_tokens + extra)
        if request.answer_schema is not None:
            request = roomy
        reader = await self._with_retries(request, emit)
        ending = reader.close()
        was_only_prose = reader.has_text and not reader.began_call
        if reader.finish_reason == "length" and request is not roomy and not was_only_prose:
            emit.retry()
            ending = (await self._with_retries(roomy, emit)).close()
        for event in ending:
            emit(event)

    async def _with_retries(self, request: Request, emit: _Once) -> ChunkReader:
        attempt = 0
        while True:
            try:
                return await self._attempt(request, emit)
            except httpx2.TimeoutException:
                failure = _Transient(f"it was silent for {self.timeout:g} s")
            except httpx2.RequestError as error:
                failure = _Transient(f"the connection failed ({str(error) or type(error).__name__})")
            except _Transient as error:
                failure = error
            except ContextOverflowError:
                raise
            except (ValueError, TypeError, AttributeError, LookupError) as error:
                raise ModelError(f"{self.base_url} did not answer in the Chat Completions format.") from error
            wait = _FIRST_WAIT_SECONDS * 2**attempt * random.uniform(0.75, 1) if failure.wait is None else failure.wait
            attempt += 1
            if attempt > self.retries or wait > _LONGEST_WAIT_SECONDS:
                raise ModelError(self._without_key(f"{self.base_url} gave no reply in {attempt} attempt(s): {failure}"))
            await asyncio.sleep(wait)
            emit.retry()

    async def _attempt(self, request: Request, emit: _Once) -> ChunkReader:
        body = body_of(request, self.name, self._origin, self._quirks.signs_calls)
        body = self._quirks.adapted(body, request.thinking)
        reader = ChunkReader(request, self._origin)
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {self._key}"} if self._key else {})
        timeout = httpx2.Timeout(self.timeout, connect=min(self.timeout, 10))
        client = _client(self._url.host not in _LOOPBACK)
        async with client.stream(
            "POST", self._url, content=json.dumps(body), headers=headers, timeout=timeout
        ) as response:
            if not response.is_success:
                content = (await response.aread()).decode(errors="replace")
                if response.status_code in _MALFORMED and self._quirks.learn(body, content):
                    return await self._attempt(request, emit)
                raise self._refusal(response, content)
            emit(ReplyStart())
            async for chunk in _chunks(response):
                if chunk is None:
                    return reader
                if chunk.get("error"):
                    raise self._failure_in(chunk)
                for event in reader.read(chunk):
                    emit(event)
        if not reader.finish_reason:
            raise _Transient("the reply ended part-way")
        return reader

    def _refusal(self, response: httpx2.Response, content: str) -> Exception:
        try:
            body = json.loads(content)
            detail = _explanation(body[0] if isinstance(body, list) else body)  # Gemini puts its error in a list
        except (ValueError, AttributeError, IndexError):
            detail = content
        status = response.status_code
        reason = f"HTTP {status}: {self._without_key(detail)[:300]}"
        if status in (408, 429) or status >= 500:
            wait = response.headers.get("Retry-After", "")
            return _Transient(reason, float(wait) if wait.replace(".", "", 1).isdecimal() else None)
        if is_overflow(content):
            return self._overflow(reason)
        advice = {
            401: " Check the API key.",
            403: " Check the API key.",
            404: " Check the base URL and the model's name.",
        }
        return ModelError(f"{self.base_url} refused the request. {reason}{advice.get(status, '')}")

    def _failure_in(self, chunk: dict[str, Any]) -> Exception:
        reason = self._without_key(_explanation(chunk))
        return self._overflow(reason) if is_overflow(reason) else _Transient(reason)

    def _overflow(self, reason: str) -> ContextOverflowError:
        return ContextOverflowError(f"The conversation is too long for {self.name}. {reason}")

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text


def _explanation(body: dict[str, Any]) -> str:
    error = body.get("error", body)
    return str(error.get("message", error) if isinstance(error, dict) else error)


async def _chunks(response: httpx2.Response) -> AsyncIterator[dict[str, Any] | None]:
    """The chunks of a reply, and then None if it is known to be whole."""
    if "event-stream" not in response.headers.get("Content-Type", ""):
        whole = json.loads(await response.aread())
        yield whole if whole.get("error") else {"choices": whole["choices"], "usage": whole.get("usage")}
        yield None
        return
    async for event in httpx2.EventSource(response):
        if event.data:
            yield None if event.data.strip() == "[DONE]" else json.loads(event.data)
