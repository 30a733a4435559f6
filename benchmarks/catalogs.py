"""Large catalogs: how often the needed tool is shortlisted, and the time to a call with 100 tools.

python -m benchmarks.catalogs [recall] [speed]
"""

import statistics
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import httpx2

from benchmarks.catalog_cases import from_bfcl, one_bfcl_catalog, paraphrases
from benchmarks.servers import llama_server, onhand_server
from onhand import Message, ToolDefinition
from onhand.backends.llama_cpp.weights import LlamaWeights
from onhand.engine.vocabulary import Vocabulary
from onhand.engine.word_vectors import WordVectors
from onhand.retrieval.catalog import Catalog
from onhand.retrieval.tool_meanings import CatalogWithMeanings
from onhand.weights import locate
from onhand.weights.embedding_model import locate_embedding_model


def recall():
    vector = WordVectors(locate(), Vocabulary(LlamaWeights(locate(), vocabulary_only=True))).of
    sets = {"paraphrases, 100 tools": list(paraphrases())[0 if "fit" in sys.argv else 1 :: 2]}
    for categories in (["simple_python", "multiple"], ["parallel_multiple"], ["live_simple"]):
        for size in (100, 500):
            sets[f"{' and '.join(categories)}, {size} tools"] = list(from_bfcl(categories, size, "fit" not in sys.argv))
    for name, cases in sets.items():
        figures = []
        for ranker, make in (("offline", partial(Catalog, vector=vector)), ("usual", CatalogWithMeanings)):
            found, sizes = 0, []
            for messages, needed, tools in cases:
                catalog = make(list(map(ToolDefinition.from_dict, tools)))
                shortlist = catalog.shortlist(list(map(Message.from_dict, messages)))
                found += needed <= set(shortlist)
                sizes.append(len(shortlist))
            figures.append(f"{ranker} {found / len(cases):.1%} in a mean of {statistics.mean(sizes):.1f}")
        print(f"{name} ({len(cases)} cases): {'; '.join(figures)}", flush=True)


def speed(count=21):
    tools, cases = one_bfcl_catalog(100)
    with tempfile.TemporaryDirectory() as home:
        Path(home, "embeddings").symlink_to(locate_embedding_model().parent)
        times = {}
        servers = {"onhand": onhand_server(locate(), "--backend", "onnx", home=home)}
        servers |= (
            {} if "alone" in sys.argv else {"llama-server": llama_server(locate(), "--flash", "--context", 20000)}
        )
        for name, starting in servers.items():
            seconds, right = [], 0
            with starting as server:
                for case in cases[:count]:
                    body = {"messages": case.messages, "tools": tools, "temperature": 0, "max_tokens": 200}
                    started = time.perf_counter()
                    reply = httpx2.post(f"{server.url}/chat/completions", json=body, timeout=1800, trust_env=False)
                    seconds.append(time.perf_counter() - started)
                    calls = reply.json()["choices"][0]["message"].get("tool_calls", ())
                    right += [call["function"]["name"] for call in calls] == list(case.answers[0])
            times[name] = seconds
            later = statistics.mean(seconds[1:])
            print(f"{name}: first {seconds[0]:.1f} s, then a mean of {later:.2f} s; right tool in {right} of {count}")
    if len(times) == 2:
        ratios = [theirs / ours for ours, theirs in zip(*times.values(), strict=True)]
        ours, theirs = (sum(seconds[1:]) for seconds in times.values())
        print(f"First {ratios[0]:.0f}x; later {theirs / ours:.1f}x, and at least {min(ratios[1:]):.1f}x")


if __name__ == "__main__":
    for part in [it for it in (recall, speed) if it.__name__ in sys.argv] or (recall, speed):
        part()
