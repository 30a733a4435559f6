"""`onhand eval` on BFCL and on everyday requests, through onhand's /v1 and through llama-server.

python -m benchmarks.accuracy [--each N] [--fitted] [--model M] [--backend B] [--only bfcl|everyday]
    [--servers NAME ...]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import bfcl
from benchmarks.servers import llama_server, onhand_server
from onhand.evaluation.cases import read_cases
from onhand.weights import locate


def evaluated(server, file):
    """The client adds no guards, so each server is scored on what it does itself."""
    options = ["--base-url", server.url, "--model", "default", "--no-guards", "--json"]
    command = [sys.executable, "-m", "onhand", "eval", file, *options]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)["cases"]


def report_bfcl(rows):
    shares = []
    for category in bfcl.CATEGORIES:
        right = [row["verdict"] == "right" for row in rows if row["case"].split("-")[0].rpartition("_")[0] == category]
        shares.append(sum(right) / len(right))
        print(f"  {category}: {sum(right)} of {len(right)}")
    print(f"  BFCL, weighted equally: {sum(shares) / len(shares):.1%}", flush=True)


def report_everyday(rows, file):
    idle = [row for row, case in zip(rows, read_cases(file), strict=True) if not case.chain[0].calls]
    wanted = [row for row in rows if row not in idle]
    print(f"  needless calls: {sum(bool(row['calls']) for row in idle)} of {len(idle)}")
    print(f"  wanted and right: {sum(row['verdict'] == 'right' for row in wanted)} of {len(wanted)}")
    print(f"  wanted and not made: {sum(not row['calls'] for row in wanted)}", flush=True)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--each", type=int, default=40, help="cases of each BFCL category")
    parser.add_argument("--fitted", action="store_true", help="use the cases that were fitted on")
    parser.add_argument("--model")
    parser.add_argument("--backend", default="onnx")
    parser.add_argument("--only", choices=["bfcl", "everyday"])
    parser.add_argument("--servers", nargs="+", default=["onhand", "llama-server"])
    parser.add_argument("--keep", type=Path, help="a folder for the full results")
    options = parser.parse_args()
    path = locate(options.model)
    everyday = Path(__file__).parent / f"requests-{'fitted' if options.fitted else 'set-aside'}.jsonl"
    with tempfile.TemporaryDirectory() as folder:
        files = {"everyday": everyday, "bfcl": Path(folder, "bfcl.jsonl")}
        cases = (it for name in bfcl.CATEGORIES for it in bfcl.as_eval_cases(name, not options.fitted, options.each))
        files["bfcl"].write_text("\n".join(map(json.dumps, cases)))
        for name in options.servers:
            print(name)
            ours = onhand_server(path, "--backend", options.backend, home=folder)
            with ours if name == "onhand" else llama_server(path, "--flash") as server:
                for kind in [options.only] if options.only else files:
                    rows = evaluated(server, files[kind])
                    report_bfcl(rows) if kind == "bfcl" else report_everyday(rows, everyday)
                    if options.keep:
                        (options.keep / f"{name}-{kind}.json").write_text(json.dumps(rows))


if __name__ == "__main__":
    main()
