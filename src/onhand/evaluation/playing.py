"""Take a model through one case's turn, answering its calls with canned results."""

import time
from typing import Any

from onhand.agent import Agent
from onhand.evaluation.cases import Case
from onhand.evaluation.matching import has_values
from onhand.guards.effects import is_read_only
from onhand.messages import ToolCall, ToolCallingResult, ToolDefinition, ToolResult

_MAX_TOKENS = 512
_MAX_TOOL_CALLS = 100
_MAX_FREE_ROUNDS = 25
"""For a turn by any route. It is there to end a model that never stops calling."""
_SPARE_ROUNDS = 2
"""Beyond those of a fixed chain, so that the model is free to make a needless call."""


class Play:
    """One turn, which pauses at each round of calls, so that no tool is run."""

    def __init__(self, agent: Agent, case: Case) -> None:
        self.agent = agent
        self.case = case
        self.latest = ToolCallingResult()
        self.calls: list[ToolCall] = []
        """Every call that an application would have run. Those that the loop refused or withheld are not here."""
        self.first_reply_seconds = 0.0

    def start(self) -> None:
        self.agent.system = self.case.system
        started = time.perf_counter()
        result = self.agent.generate_with_tools(self.case.user, **self._options())
        self.first_reply_seconds = time.perf_counter() - started
        self._record(result)

    def resume(self, results: list[ToolResult]) -> None:
        self._record(self.agent.resume(self.latest, results))

    def finish(self) -> None:
        """Answer every call from the case's `returns`, until the model stops calling."""
        while calls := self.latest.pending_calls:
            self.resume([self.canned_result(call) for call in calls])

    def is_write(self, call: ToolCall) -> bool:
        definitions = self.case.offered(self.agent.tools)
        return not is_read_only(definitions.get(call.name, ToolDefinition(call.name)))

    def _options(self) -> dict[str, Any]:
        case = self.case
        options: dict[str, Any] = {
            "tools": case.tools,
            "history": case.history,
            "temperature": 0,
            "auto_execute": False,
            "max_tokens": _MAX_TOKENS,
            "max_tool_calls": _MAX_TOOL_CALLS,
            "max_rounds": len(case.chain) + _SPARE_ROUNDS,
        }
        if case.takes_any_route:
            options["max_rounds"] = _MAX_FREE_ROUNDS
        if case.now is not None:
            options["now"] = case.now
        return options

    def _record(self, result: ToolCallingResult) -> None:
        self.latest = result
        self.calls += result.pending_calls

    def canned_result(self, call: ToolCall) -> ToolResult:
        returns = self.case.returns or {}
        for canned in returns.get(call.name, []):
            if has_values(call.arguments, canned.when, self.case.loose):
                success = canned.error is None
                return ToolResult(call.id, call.name, success, result=canned.result, error=canned.error)
        if self.is_write(call):
            return ToolResult(call.id, call.name, result="Done.")
        return ToolResult(call.id, call.name, success=False, error="Nothing was found.")
