"""Errors that onhand raises on purpose. Each message says what happened and what to do next."""

from typing import Any


class OnhandError(Exception):
    """The base of them all."""

    partial: Any = None
    """If a turn failed after some of its tools had run, the `ToolCallingResult` up to there."""


class ModelError(OnhandError):
    """A model could not be found, fetched, loaded or run."""


class RequestError(OnhandError, ValueError):
    """The messages or options of a request make no sense."""


class MissingCallError(ModelError):
    """An endpoint made no call although one was required."""


class ContextOverflowError(RequestError):
    """The prompt does not fit the model's context."""


class ToolDefinitionError(OnhandError, ValueError):
    """A function or schema cannot be offered as a tool."""


class DocumentError(OnhandError):
    """A document could not be read, or the index of documents could not be used."""


class TuningError(OnhandError):
    """A model could not be tuned, or came out no better."""


class ToolError(OnhandError):
    """Raise this in a tool to give the model a plain message, with no traceback logged."""


class ToolTimeoutError(ToolError):
    """A tool gave up waiting, so it is not known whether the call took effect."""
