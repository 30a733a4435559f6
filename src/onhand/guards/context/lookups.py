"""Which reads could find a value that a call needs."""

from onhand.guards.context.parameters import Parameter, needs_time, parameters_of
from onhand.guards.context.records import stems_of, stems_of_name
from onhand.guards.context.situation import Situation
from onhand.messages import ToolDefinition


def lookups_for(situation: Situation, tool: ToolDefinition, parameter: Parameter) -> list[ToolDefinition]:
    """The reads that do not themselves need the value. Those that are about the same thing are preferred."""
    reads = []
    for read in situation.reads:
        needed = parameters_of(read).get(parameter.name)
        if read.name != tool.name and not (needed and needed.required):
            reads.append(read)
    related = _related(reads, subject_of(parameter) or stems_of(parameter.label))
    related = related or _related(reads, stems_of_name(tool.name))
    if not related and (parameter.takes_id or parameter.takes_path):
        related = reads
    if situation.times_asked:
        return related
    return [read for read in related if not needs_time(read)] or related  # a read by day needs a day


def _related(reads: list[ToolDefinition], subject: set[str]) -> list[ToolDefinition]:
    return [read for read in reads if subject & (stems_of_name(read.name) | stems_of(read.description))]


def subject_of(parameter: Parameter) -> set[str]:
    """What an id is of."""
    return stems_of(" ".join(parameter.words[:-1])) if parameter.takes_id else set()
