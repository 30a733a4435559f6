"""Read and change the settings and the tools' switches, and add MCP servers."""

from dataclasses import asdict
from typing import Any

from pydantic import RootModel

from onhand.assistant.new_server import NewServer
from onhand.assistant.workbench import Entry, Workbench
from onhand.server.chat.routes.endpoint import Endpoint, Input, Query
from onhand.store import settings
from onhand.tools.builtin.search import PROVIDERS


class _ToolChange(Input):
    name: str
    enabled: bool | None = None
    trusted: bool | None = None


class _ServerForm(Input, str_strip_whitespace=True):
    name: str
    target: str
    folder: str = ""
    variables: str = ""

    def server(self) -> NewServer:
        return NewServer(self.name, self.target, self.folder, self.variables)


class _ReviewedServerForm(_ServerForm):
    fingerprint: str


class SettingsRoutes:
    def __init__(self, workbench: Workbench) -> None:
        self._workbench = workbench

    def endpoints(self) -> list[Endpoint]:
        return [
            Endpoint("GET", "settings", self._settings),
            Endpoint("PATCH", "settings", self._change_settings, RootModel[dict[str, Any]]),
            Endpoint("PATCH", "tools", self._change_tool, _ToolChange),
            Endpoint("POST", "servers/preview", self._preview_server, _ServerForm),
            Endpoint("POST", "servers", self._add_server, _ReviewedServerForm),
        ]

    def _settings(self, *_: object) -> Any:
        return {
            "preferences": asdict(settings.preferences()),
            "tools": [_tool_view(name, entry) for name, entry in self._workbench.entries().items()],
            "providers": PROVIDERS,
            "problems": self._workbench.problems,
        }

    def _change_settings(self, _: Query, changes: RootModel[dict[str, Any]]) -> Any:
        settings.update_preferences(changes.root)
        return self._settings()

    def _change_tool(self, _: Query, change: _ToolChange) -> Any:
        if change.enabled is not None:
            self._workbench.set_enabled(change.name, change.enabled)
        if change.trusted is not None:
            self._workbench.set_trusted(change.name, change.trusted)
        return self._settings()

    def _preview_server(self, _: Query, form: _ServerForm) -> Any:
        return asdict(form.server().preview())

    def _add_server(self, _: Query, form: _ReviewedServerForm) -> Any:
        form.server().add_to(self._workbench, form.fingerprint)
        return self._settings()


def _tool_view(name: str, entry: Entry) -> dict[str, Any]:
    return {
        "name": name,
        "description": entry.tool.definition.description,
        "source": entry.source,
        "sends": entry.sends,
        "enabled": entry.enabled,
        "trusted": entry.trusted,
        "asks": entry.needs_approval,
    }
