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
    if not situation.times_asked:  # a read by day needs a day
        reads = [read for read in reads if not needs_time(read)] or reads
    for subject in (subject_of(parameter) or stems_of(parameter.label), stems_of_name(tool.name)):
        if related := [read for read in reads if subject & (stems_of_name(read.name) | stems_of(read.description))]:
            return related
    return reads if parameter.takes_id or parameter.takes_path else []


def subject_of(parameter: Parameter) -> set[str]:
    """What an id is of."""
    return stems_of(" ".join(parameter.words[:-1])) if parameter.takes_id else set()
