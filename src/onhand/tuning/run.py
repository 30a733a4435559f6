"""One run of `onhand tune`: score, train, score again, and install the result if it is better."""

import hashlib
import importlib.util
import json
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from onhand.agent import Agent
from onhand.backends.loading import prepare
from onhand.errors import TuningError
from onhand.evaluation.cases import Case
from onhand.evaluation.scoring import score
from onhand.folders import home
from onhand.messages import ToolDefinition
from onhand.models.base import Model
from onhand.models.local import LocalModel
from onhand.tools.tool import Tool
from onhand.tuning.course import course, split
from onhand.tuning.from_cases import check_cases
from onhand.tuning.lessons import Lesson
from onhand.tuning.packs import Pack
from onhand.weights import library
from onhand.weights.adapters import adaptable, merge
from onhand.weights.progress import announce, bar_class
from onhand.weights.staging import install


@dataclass(frozen=True)
class Marks:
    right: int
    total: int
    wrong_writes: int

    def __str__(self) -> str:
        return f"{self.right} of {self.total} right, wrong writes: {self.wrong_writes}"

    def beats(self, other: "Marks") -> bool:
        return self.right > other.right and self.wrong_writes <= other.wrong_writes


@dataclass(frozen=True)
class Tuning:
    name: str
    base: str
    cases: Sequence[Case]
    tools: Sequence[Tool]
    conversations: Sequence[Lesson]
    passes: int
    may_replace: bool
    backend: str | None
    open_teacher: Callable[[], Model] | None
    teacher_name: str

    @property
    def definitions(self) -> list[ToolDefinition]:
        return [tool.definition for tool in self.tools]


def tune(tuning: Tuning, report: Callable[[str], None]) -> None:
    """Raises `TuningError` if no model is installed. All that can be checked beforehand is."""
    library.check_tuned_name(tuning.name, tuning.may_replace)
    taught, set_aside = split(tuning.cases)
    check_cases(tuning.cases, tuning.definitions)
    if not importlib.util.find_spec("torch"):
        raise TuningError(f"Tuning needs PyTorch. Install it: {sys.executable} -m pip install torch")
    from onhand.tuning.trainer import check_memory, train

    base = adaptable(library.locate(tuning.base))
    check_memory(base, [])
    model = LocalModel(tuning.base, backend=tuning.backend)
    with _work_folder(tuning, base.fingerprint) as folder:
        plan_file = folder / "plan.json"
        if not plan_file.exists():
            _write_plan(plan_file, tuning, model, taught, set_aside)
        plan = json.loads(plan_file.read_bytes())
        before = Marks(**plan["before"])
        report(f"Before: {before}")
        adapter = train(base, [Pack(**fields) for fields in plan["packs"]], folder / "checkpoint.pt")

        merge(base.path, adapter, folder / "model.gguf")
        install([folder / "model.gguf"], folder / "candidate", folder)
        candidate = folder / "candidate/model.gguf"
        after = _marks(LocalModel(candidate, backend=model.backend, snapshots=False), tuning.tools, set_aside)
        report(f"After:  {after}")
        if after.beats(before):
            prepare(library.add_tuned(tuning.name, partial(shutil.copyfile, candidate)), model.backend)
    if not after.beats(before):
        raise TuningError("The tuned model is no better, so it was not installed. More cases may help.")


def _write_plan(file: Path, tuning: Tuning, model: LocalModel, taught: list[Case], set_aside: list[Case]) -> None:
    before = _marks(model, tuning.tools, set_aside)
    if before.right == before.total:
        raise TuningError(
            f"The model already gets all {before.total} cases that were set aside right, so tuning could show no gain. "
            "Add cases that it gets wrong: `onhand eval` lists them."
        )
    teacher = tuning.open_teacher() if tuning.open_teacher else None
    packs = course(model, Agent(model, tuning.tools), taught, tuning.conversations, teacher, tuning.passes)
    partly_written = file.with_suffix(".part")
    partly_written.write_text(json.dumps({"before": asdict(before), "packs": list(map(vars, packs))}), "ascii")
    partly_written.replace(file)


def _marks(model: LocalModel, tools: Sequence[Tool], cases: Sequence[Case]) -> Marks:
    announce(f"Scoring the {len(cases)} cases that are set aside")
    agent = Agent(model, tools)
    right = wrong_writes = 0
    with bar_class()(total=len(cases), unit="case") as bar:
        for case in cases:
            scored = score(agent, case)
            right += scored.verdict == "right"
            wrong_writes += scored.wrong_writes
            bar.update()
    return Marks(right, len(cases), wrong_writes)


@contextmanager
def _work_folder(tuning: Tuning, fingerprint: str) -> Iterator[Path]:
    """It outlives an interruption, and is used again by a run with the same inputs. Only its owner can read it."""
    inputs = (fingerprint, tuning.cases, tuning.definitions, tuning.conversations, tuning.passes, tuning.teacher_name)
    runs = home() / "tuning"
    runs.mkdir(0o700, parents=True, exist_ok=True)
    own_runs = runs / tuning.name.lower()
    folder = own_runs / hashlib.sha256(ascii(inputs).encode()).hexdigest()[:16]
    lock = FileLock(runs / f".{tuning.name.lower()}.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout as error:
        raise TuningError(f"Another process is tuning {tuning.name}.") from error
    try:
        if not folder.exists():
            shutil.rmtree(own_runs, ignore_errors=True)
            folder.mkdir(parents=True)
        yield folder
        shutil.rmtree(own_runs, ignore_errors=True)  # Windows may keep the files of a model that is still loaded
    finally:
        lock.release()
