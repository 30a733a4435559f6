"""`onhand tune`: teach a model the user's own tools."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from onhand.assistant import picking
from onhand.cli.choosing import Backend, KeyVariable, ToolFiles, chosen_tools
from onhand.cli.terminal import note, say
from onhand.errors import OnhandError


def tune(
    file: Annotated[Path, typer.Argument(metavar="CASES", help="A file of cases, as `onhand eval` takes.")],
    name: Annotated[str, typer.Option(help="What to call the tuned model.")],
    tools: ToolFiles = None,
    model: Annotated[str | None, typer.Option("--model", "-m", help="The model to start from.")] = None,
    conversation: Annotated[
        list[int] | None, typer.Option(metavar="NUMBER", help="Also teach this chat from the app. May be repeated.")
    ] = None,
    passes: Annotated[int, typer.Option(min=1, max=100, help="How many times to go through the cases.")] = 6,
    teacher: Annotated[str | None, typer.Option(metavar="MODEL", help="A model that adds other wordings.")] = None,
    teacher_url: Annotated[
        str | None, typer.Option(help="The teacher's OpenAI-compatible endpoint. The cases' requests are sent there.")
    ] = None,
    api_key_env: KeyVariable = None,
    backend: Backend = None,
    replace: Annotated[bool, typer.Option("--replace", help="Replace a tuned model of the same name.")] = False,
) -> None:
    """Teach a model your own tools, on this machine. No tool is run."""
    from onhand.evaluation.cases import check_tools, read_cases
    from onhand.tuning.from_app import lesson_of_conversation
    from onhand.tuning.run import Tuning, tune

    if teacher_url and not teacher:
        raise OnhandError("With --teacher-url, also give --teacher: the model's name at that endpoint.")
    cases = read_cases(file)
    workbench = chosen_tools(tools, None) if tools or conversation else None
    offered = workbench.enabled(built_in=False) if workbench and tools else []
    check_tools(cases, [tool.definition for tool in offered], file)
    in_the_app = [tool.definition for tool in workbench.enabled()] if workbench else []
    open_teacher = partial(picking.open_model, teacher, teacher_url or "", api_key_env or "")
    tuning = Tuning(
        name=name,
        base=picking.local_name(model),
        cases=cases,
        tools=offered,
        conversations=[lesson_of_conversation(number, in_the_app) for number in conversation or ()],
        passes=passes,
        may_replace=replace,
        backend=backend,
        open_teacher=open_teacher if teacher else None,
        teacher_name=f"{teacher} {teacher_url}",
    )
    try:
        tune(tuning, say)
    except KeyboardInterrupt:
        note("Run the same command again to go on from here.")
        raise
    say(f"{name} is installed. Use it with --model {name}, or Agent({name!r}).")
