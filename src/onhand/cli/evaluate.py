"""`onhand eval`: score a model on the user's own tools and requests."""

import json
import statistics
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from onhand.agent import Agent
from onhand.cli.choosing import BaseUrl, ContextSize, KeyVariable, ModelName, ToolFiles, chosen_model, chosen_tools
from onhand.cli.terminal import say, say_json
from onhand.errors import OnhandError, RequestError, ToolDefinitionError


def evaluate(
    file: Annotated[Path, typer.Argument(metavar="CASES", help="A JSON or JSON Lines file.")],
    model: ModelName = None,
    tools: ToolFiles = None,
    pass_mark: Annotated[
        float, typer.Option(min=0, max=100, help="Exit with 1 if under this percentage is right.")
    ] = 0,
    context_size: ContextSize = None,
    base_url: BaseUrl = None,
    api_key_env: KeyVariable = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print everything as JSON.")] = False,
) -> None:
    """Score a model on your own tools and requests. No tool is run."""
    from tqdm import tqdm

    from onhand.evaluation.cases import read_cases
    from onhand.evaluation.scoring import Score, score

    cases = read_cases(file)
    offered = chosen_tools(tools, None).enabled(built_in=False) if tools else []
    if not offered and any(case.tools is None for case in cases):
        raise OnhandError(f'{file} has a case with no "tools". Add them, or give --tools FILE.py.')
    agent = Agent(chosen_model(model, base_url, api_key_env, context_size), offered)
    rows: list[dict[str, Any]] = []
    for number, case in enumerate(tqdm(cases, unit="case", leave=False, disable=None), 1):
        try:
            scored = score(agent, case)
        except (RequestError, ToolDefinitionError) as error:
            scored = Score("error", 0, text=str(error))
        rows.append({"case": number if case.id is None else case.id, "user": case.user} | asdict(scored))
    counts = Counter(row["verdict"] for row in rows)
    seconds = [row["seconds"] for row in rows]
    summary = {"total": len(rows), "percent_right": 100 * counts["right"] / len(rows), "verdicts": dict(counts)}
    latency = {"median_seconds": statistics.median(seconds), "longest_seconds": max(seconds)}
    if as_json:
        say_json(summary | latency | {"cases": rows})
    else:
        for row in (row for row in rows if row["verdict"] != "right"):
            got = [{call["name"]: call["arguments"]} for call in row["calls"]] or row["text"][:300]
            say(f"{row['case']}. {row['verdict']}: {row['user'][:200]}")
            for label, value in (("wanted", row["expected"]), ("got", got)):
                say(f"   {label:6} {json.dumps(value, ensure_ascii=False)}")
        faults = "".join(f", {count} {verdict}" for verdict, count in counts.items() if verdict != "right")
        say(f"{counts['right']} of {len(rows)} right ({summary['percent_right']:.0f}%){faults}")
        say(f"First reply: median {latency['median_seconds']:.2f} s, longest {latency['longest_seconds']:.2f} s")
    if 100 * counts["right"] < pass_mark * len(rows):
        raise OnhandError(f"That is under the pass mark of {pass_mark:g}%.")
