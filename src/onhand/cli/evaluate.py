"""`onhand eval`: score a model on the user's own tools and requests."""

import json
import statistics
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from onhand.agent import Agent
from onhand.cli.choosing import (
    Backend,
    BaseUrl,
    ContextSize,
    KeyVariable,
    ModelName,
    ToolFiles,
    chosen_model,
    chosen_tools,
)
from onhand.cli.terminal import say, say_json
from onhand.errors import OnhandError
from onhand.models.base import Guardable

_LONGEST_REQUEST_SHOWN = 200
_LONGEST_ANSWER_SHOWN = 300


def evaluate(
    file: Annotated[Path, typer.Argument(metavar="CASES", help="A JSON or JSON Lines file.")],
    model: ModelName = None,
    tools: ToolFiles = None,
    pass_mark: Annotated[
        float, typer.Option(min=0, max=100, help="Exit with 1 if under this percentage is right.")
    ] = 0,
    context_size: ContextSize = None,
    backend: Backend = None,
    base_url: BaseUrl = None,
    api_key_env: KeyVariable = None,
    no_guards: Annotated[bool, typer.Option("--no-guards", help="Score the model without the guards.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print everything as JSON.")] = False,
) -> None:
    """Score a model on your own tools and requests. No tool is run."""
    from tqdm import tqdm

    from onhand.evaluation.cases import check_tools, read_cases
    from onhand.evaluation.scoring import score

    cases = read_cases(file)
    offered = chosen_tools(tools, None).enabled(built_in=False) if tools else []
    check_tools(cases, [tool.definition for tool in offered], file)
    agent = Agent(chosen_model(model, base_url, api_key_env, context_size, backend), offered)
    if no_guards and isinstance(agent.model, Guardable):
        agent.model.review = False
    rows: list[dict[str, Any]] = []
    for number, case in enumerate(tqdm(cases, unit="case", leave=False, disable=None), 1):
        name = number if case.id is None else case.id
        rows.append({"case": name, "user": case.user} | asdict(score(agent, case)))
    summary = _summary(rows)
    if as_json:
        say_json(summary | {"cases": rows})
    else:
        for row in rows:
            if row["verdict"] != "right":
                _say_failure(row)
        _say_summary(summary)
    if summary["percent_right"] < pass_mark:
        raise OnhandError(f"That is under the pass mark of {pass_mark:g}%.")


def _summary(rows: list[dict[str, Any]]) -> dict[str, Any]:
    verdicts = Counter(row["verdict"] for row in rows)
    seconds = [row["seconds"] for row in rows]
    return {
        "total": len(rows),
        "percent_right": 100 * verdicts["right"] / len(rows),
        "verdicts": dict(verdicts),
        "wrong_writes": sum(row["wrong_writes"] for row in rows),
        "cases_with_wrong_writes": sum(row["wrong_writes"] > 0 for row in rows),
        "median_seconds": statistics.median(seconds),
        "longest_seconds": max(seconds),
    }


def _say_failure(row: dict[str, Any]) -> None:
    heading = f"{row['case']}. {row['verdict']}: {row['user'][:_LONGEST_REQUEST_SHOWN]}"
    if count := row["wrong_writes"]:
        noun = "write" if count == 1 else "writes"
        heading += f" [{count} wrong {noun}]"
    say(heading)
    text = row["text"][:_LONGEST_ANSWER_SHOWN]
    if row["answer_faults"]:
        say(f"   answer {'; '.join(row['answer_faults'])}")
        got = text
    else:
        say(f"   wanted {json.dumps(row['expected'], ensure_ascii=False)}")
        got = [{call["name"]: call["arguments"]} for call in row["calls"]] or text
    say(f"   got    {json.dumps(got, ensure_ascii=False)}")


def _say_summary(summary: dict[str, Any]) -> None:
    total = summary["total"]
    faults = dict(summary["verdicts"])
    right = faults.pop("right", 0)
    counts = [f"{right} of {total} right ({summary['percent_right']:.0f}%)"]
    for verdict, count in faults.items():
        counts.append(f"{count} {verdict}")
    say(", ".join(counts))
    say(f"Wrong writes: {summary['wrong_writes']}, in {summary['cases_with_wrong_writes']} of {total} cases")
    say(f"First reply: median {summary['median_seconds']:.2f} s, longest {summary['longest_seconds']:.2f} s")
