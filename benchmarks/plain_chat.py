"""Two models' greedy answers to 50 plain prompts, side by side, to be read.

python -m benchmarks.plain_chat MODEL MODEL
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from onhand import Agent

PROMPTS = Path(__file__).with_name("plain-prompts.txt").read_text("utf-8").splitlines()
ANSWER_TOKENS = 60


def answers_of(model):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(partial(Agent(model).generate, temperature=0, max_tokens=ANSWER_TOKENS), PROMPTS))


if __name__ == "__main__":
    for prompt, *answers in zip(PROMPTS, *map(answers_of, sys.argv[1:]), strict=True):
        print(prompt, *(f"  {number}. {answer!r}" for number, answer in enumerate(answers, 1)), sep="\n")
