"""Large catalogs, with requests that each need one of their tools."""

import random
from pathlib import Path

from benchmarks import bfcl


def name_of(tool):
    return tool["function"]["name"]


def from_bfcl(categories, size, set_aside):
    """For each case: its messages, the tools that it needs, and those among others drawn at random."""
    sources = ("simple_python", "multiple", "live_simple", "parallel", "parallel_multiple", "live_multiple")
    pool = list({name_of(tool): tool for it in sources for case in bfcl.load(it) for tool in case.tools}.values())
    generator = random.Random(0)
    for case in (case for category in categories for case in bfcl.load(category) if case.set_aside == set_aside):
        needed = {name for call in case.answers for name in call}
        catalog = [it for it in case.tools if name_of(it) in needed]
        catalog += [it for it in generator.sample(pool, size) if name_of(it) not in needed][: size - len(catalog)]
        yield case.messages, needed, generator.sample(catalog, size)


def one_bfcl_catalog(size):
    """One catalog, and a set-aside case for each of its tools."""
    cases = [it for category in ("simple_python", "multiple") for it in bfcl.load(category) if it.set_aside]
    random.Random(0).shuffle(cases)
    chosen = list({next(iter(it.answers[0])): it for it in cases}.items())[:size]
    return [next(it for it in case.tools if name_of(it) == name) for name, case in chosen], [it for _, it in chosen]


def paraphrases():
    """Everyday tools, and model-labelled requests that avoid the words of their descriptions."""
    rows = [line.split(" | ") for line in (Path(__file__).parent / "paraphrases.txt").read_text().splitlines()]
    catalog = [{"type": "function", "function": {"name": row[0], "description": row[1]}} for row in rows]
    for name, _, request in rows:
        yield [{"role": "user", "content": request}], {name}, catalog
