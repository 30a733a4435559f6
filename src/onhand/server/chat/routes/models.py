"""List the models, and switch to one."""

from typing import Any

from pydantic import Field

from onhand.assistant.picking import Pick
from onhand.server.chat.picker import Picker
from onhand.server.chat.routes.endpoint import Endpoint, Input, Query


class _PickForm(Input, str_strip_whitespace=True):
    name: str = Field(min_length=1)
    base_url: str = ""
    api_key_env: str = ""


class ModelRoutes:
    def __init__(self, picker: Picker) -> None:
        self._picker = picker

    def endpoints(self) -> list[Endpoint]:
        return [
            Endpoint("GET", "models", lambda *_: self._picker.choices()),
            Endpoint("GET", "model", lambda *_: self._picker.state()),
            Endpoint("PUT", "model", self._switch, _PickForm),
            Endpoint("POST", "model/cancel", self._cancel),
            Endpoint("POST", "model/dismiss", self._dismiss),
        ]

    def _switch(self, _: Query, form: _PickForm) -> Any:
        self._picker.switch(Pick(form.name, form.base_url, form.api_key_env))
        return self._picker.state()

    def _cancel(self, *_: object) -> Any:
        self._picker.cancel()
        return self._picker.state()

    def _dismiss(self, *_: object) -> Any:
        self._picker.dismiss()
        return self._picker.state()
