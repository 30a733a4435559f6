"""The sampling that a model's makers recommend, which applies wherever the caller chose nothing."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from onhand.backends.base import Weights
from onhand.errors import RequestError
from onhand.models.base import Request
from onhand.weights.gguf_file import SAMPLING_KEYS


def recommended_sampling(weights: Weights) -> dict[str, Any]:
    """By the names of a request's options. A value that a request could not have is left out."""
    sampling: dict[str, Any] = {}
    for option, key in SAMPLING_KEYS.items():
        with suppress(ValueError, RequestError):
            read = int if option == "top_k" else float
            choice: dict[str, Any] = {option: round(read(weights.setting(key)), 6)}
            Request((), **choice)
            sampling |= choice
    return sampling


def with_sampling(request: Request, sampling: dict[str, Any]) -> Request:
    return replace(request, **{option: value for option, value in sampling.items() if getattr(request, option) is None})
