"""How often the passage is found and the answer is right, and how fast documents are indexed and searched.

python -m benchmarks.documents [finding] [answers] [speed] [--working] [--model M] [--keep FILE]
"""

import argparse
import json
import re
import statistics
import tempfile
import time
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.documents.writing import write_document, write_pdf
from onhand import Agent, Documents, builtins, embed
from onhand.guards.sources import NOT_FOUND
from onhand.retrieval.index import Document, Index
from onhand.retrieval.passages import Passage

HERE = Path(__file__).parent
DECLINES = re.compile(r"\b(not|no|unable|cannot)\b|n['’]t\b", re.IGNORECASE)
PAGES = 1000
PAGE_CHARACTERS = 3000
PASSAGES = 50_000


def indexed(collection, folder):
    for source in collection.glob("*.src"):
        write_document(folder / source.stem, source.read_text("utf-8"))
    documents = Documents(folder / "index.db")
    assert not documents.add(folder).problems
    return documents


def questions_of(collection):
    return list(map(json.loads, (collection / "questions.jsonl").read_text("utf-8").splitlines()))


def squeezed(text):
    return re.sub(r"\W", "", text.casefold())


def finding(documents, questions):
    answerable = [case for case in questions if "file" in case]
    found = 0
    for case in answerable:
        texts = [passage.text for passage in documents.search(case["question"]) if passage.path.name == case["file"]]
        found += any(squeezed(case["quote"]) in squeezed(text) for text in texts)
    print(f"The passage is in the top three for {found} of {len(answerable)} questions.")


def answers(documents, questions, model, keep):
    """With the tools that `onhand ask` has once a document is added."""
    agent = Agent(model, [builtins.calculator, builtins.get_current_datetime, builtins.document_searcher(documents)])
    rows = []
    for case in questions:
        started = time.perf_counter()
        result = agent.generate_with_tools(case["question"], seed=0)
        row = case | {"text": result.text, "seconds": time.perf_counter() - started}
        row["results"] = [message.content for message in result.messages if message.role == "tool"]
        row["right"] = bool(re.search(case.get("answer", DECLINES.pattern), result.text, re.IGNORECASE))
        rows.append(row)
    answerable = [row for row in rows if "file" in row]
    right = [row for row in answerable if row["right"]]
    citing = sum(row["file"] in row["text"] for row in right)
    unanswerable = [row["right"] for row in rows if "file" not in row]
    print(f"The answer is right for {len(right)} of {len(answerable)}, and {citing} of those cite the right file.")
    quoting = sum(row["text"].startswith(NOT_FOUND) for row in right)
    print(f"In {quoting} of those the model's answer was withheld, and the closest passage was quoted.")
    print(f"It declines {sum(unanswerable)} of {len(unanswerable)} questions that the documents do not answer.")
    print(f"A turn takes {statistics.mean(row['seconds'] for row in rows):.2f} s on average.")
    if keep:
        keep.write_text(json.dumps(rows, indent=1))


def speed(questions, folder):
    """The pages and passages are the documents' sentences, drawn at random."""
    prose = " ".join(source.read_text("utf-8") for source in sorted(HERE.glob("*/*.pdf.src")))
    sentences = re.findall(r"[A-Z][^.|#\n]{30,200}\.", prose)
    chance = Random(0)
    mean_length = statistics.mean(map(len, sentences))

    def text(characters):
        return " ".join(chance.choices(sentences, k=round(characters / mean_length)))

    for number in range(PAGES // 20):
        write_pdf(folder / f"{number}.pdf", "\n---\n".join(text(PAGE_CHARACTERS) for _ in range(20)))
    started = time.perf_counter()
    Documents(folder / "pages.db").add(folder)
    print(f"{PAGES:,} pages of {PAGE_CHARACTERS:,} characters are indexed in {time.perf_counter() - started:.0f} s.")

    index = Index(folder / "passages.db")
    vectors = np.tile(embed(sentences[:10]), (10, 1))  # what they are makes no difference to the time
    for number in range(PASSAGES // len(vectors)):
        path = folder / f"{number}.txt"
        index.put(Document(path, len(vectors), 0, 0), [Passage(text(270), path) for _ in vectors], vectors)
    milliseconds = []
    for case in questions:
        started = time.perf_counter()
        Documents(index.path).search(case["question"])
        milliseconds.append(1000 * (time.perf_counter() - started))
    median, longest = statistics.median(milliseconds), max(milliseconds)
    print(f"A search among {PASSAGES:,} passages takes a median of {median:.0f} ms, and at most {longest:.0f} ms.")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=["finding", "answers", "speed"])
    parser.add_argument("--working", action="store_true", help="use the documents that are not set aside")
    parser.add_argument("--model")
    parser.add_argument("--keep", type=Path, help="a file for each answer")
    options = parser.parse_args()
    collection = HERE / ("working" if options.working else "set_aside")
    questions = questions_of(collection)
    with tempfile.TemporaryDirectory() as folder:
        documents = indexed(collection, Path(folder))
        if "finding" in options.parts:
            finding(documents, questions)
        if "answers" in options.parts:
            answers(documents, questions, options.model, options.keep)
    if "speed" in options.parts:
        with tempfile.TemporaryDirectory() as folder:
            speed(questions, Path(folder))


if __name__ == "__main__":
    main()
