"""Large catalogs, with requests that each need one of their tools."""

import random
from pathlib import Path

from benchmarks import bfcl


def name_of(tool):
    return tool["function"]["name"]


def from_bfcl(size, set_aside, seed=0):
    """For each case: its messages, the tool that it needs, and that tool among others drawn at random."""
    cases = [it for category in ("simple_python", "multiple", "live_simple") for it in bfcl.load(category)]
    others = [it for category in ("parallel", "parallel_multiple", "live_multiple") for it in bfcl.load(category)]
    pool = list({name_of(tool): tool for case in cases + others for tool in case.tools}.values())
    generator = random.Random(seed)
    for case in cases:
        if case.set_aside == set_aside:
            [needed] = case.answers[0]
            catalog = [it for it in generator.sample(pool, size) if name_of(it) != needed][: size - 1]
            catalog.insert(generator.randrange(size), next(it for it in case.tools if name_of(it) == needed))
            yield case.messages, needed, catalog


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
        yield [{"role": "user", "content": request}], name, catalog
