"""`onhand doctor`: what is installed, and what is wrong with it. It downloads nothing."""

import platform
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import typer

from onhand import weights
from onhand.agent import Agent
from onhand.assistant.picking import local_name
from onhand.cli.choosing import Backend, ModelName
from onhand.cli.terminal import say
from onhand.errors import OnhandError
from onhand.folders import home
from onhand.store import database

Findings = Iterator[tuple[str, str]]


def version() -> str:
    from importlib import metadata

    return metadata.version("onhand")


def doctor(model: ModelName = None, backend: Backend = None) -> None:
    """Check the back ends, the folders and the model. Exits with 1 if something is broken."""
    say(f"{'onhand':10} {version()}, on Python {platform.python_version()}, {platform.platform(terse=True)}")
    checks = (_machine, _onnx_runtime, _llama_cpp, _folders, _database, lambda: _model(model, backend))
    sound = [_report(check) for check in checks]
    if not all(sound):
        raise typer.Exit(1)


def _report(check: Callable[[], Findings]) -> bool:
    try:
        for label, finding in check():
            say(f"{label:10} {finding}")
    except (OnhandError, OSError) as error:
        say(f"{'Problem':10} {error}")
        return False
    return True


def _machine() -> Findings:
    from onhand.backends import machine

    yield "Machine", f"{machine.usable_cores()} usable cores, {machine.free_memory() / 1e9:.1f} GB of memory free"


def _onnx_runtime() -> Findings:
    try:
        from onhand.backends.onnx import runtime
    except ImportError as error:
        raise OnhandError(f"onnxruntime does not load: {error}. Install it again.") from error
    yield "ONNX", f"onnxruntime {runtime.VERSION}, with its telemetry off"


def _llama_cpp() -> Findings:
    from onhand.backends.choice import LLAMA_CPP_PACKAGE, has_llama_cpp

    if not has_llama_cpp():
        yield "llama.cpp", f"Not installed. For GGUF files and GPUs: pip install {LLAMA_CPP_PACKAGE}"
        return
    try:
        from onhand.backends.llama_cpp import build, library
    except (ImportError, RuntimeError) as error:
        raise OnhandError(f"llama-cpp-python does not load: {error}. Install it again.") from error
    features = library.features().replace(" = 1 |", ",").removesuffix(" = 1")
    yield "llama.cpp", f"llama-cpp-python {library.VERSION}: {features}"
    yield "GPU", "Found, and used" if library.has_gpu() else "None that this build can use"
    if reasons := build.shortcomings():
        rebuild = f"pip install --force-reinstall --no-deps --no-cache-dir {LLAMA_CPP_PACKAGE}"
        yield "Warning", f"This build is slow. {' '.join(reasons)} Build it here, with any CMAKE_ARGS: {rebuild}"


def _folders() -> Findings:
    yield "Home", str(home())
    for name in ("models", "snapshots", "staging"):
        if files := [it for it in (home() / name).rglob("*") if it.is_file()]:
            yield "", f"{name}: {sum(it.stat().st_size for it in files) / 1e6:,.0f} MB"
    existing = next(it for it in (home(), *home().parents) if it.exists())
    try:
        with tempfile.TemporaryFile(dir=existing, buffering=0) as file:
            file.write(bytes(4096))
    except OSError as error:
        raise OnhandError(
            f"Nothing can be saved in {existing}: {error.strerror}. Mend that, or set ONHAND_HOME."
        ) from error
    yield "", f"{shutil.disk_usage(existing).free / 1e9:.1f} GB free"


def _database() -> Findings:
    if database.database_path().exists():
        with database.transaction() as connection:
            if connection.execute("PRAGMA quick_check").fetchall() != [("ok",)]:
                raise database.DamagedError
        yield "Database", "Sound"


def _model(name: str | None, backend: str | None) -> Findings:
    name = local_name(name)
    found = weights.find_installed(name)
    if not found and not Path(name).expanduser().exists():
        yield "Model", f"{name} is not installed. `onhand models pull` fetches it, and so does its first use."
        return
    if found and not found.is_intact(thorough=True):
        raise OnhandError(f"{found.name} is damaged. Run `onhand models rm {found.name}`, then use or pull it again.")
    from onhand.guards.fitted.probes import is_fitted
    from onhand.models.local import LocalModel

    try:
        model = LocalModel(name, backend=backend, drafts=False, snapshots=False)
    except (ImportError, RuntimeError):  # a back end that does not load has been reported already
        return
    yield "Model", f"{name}, at {model.path}"
    yield "Back end", f"{model.backend}, because {model.backend_reason}"
    has_probes = is_fitted("wanted", model.fingerprint)
    yield "Tools", f"{model.tool_support}; the guards' probes are {'' if has_probes else 'not '}fitted to these weights"
    agent = Agent(model)
    agent.generate("Count to 50.", max_tokens=1)
    started = time.perf_counter()
    steps = agent.generate_with_tools("Count to 50.", max_tokens=24, temperature=0).usage.steps
    yield (
        "Speed",
        f"{steps / (time.perf_counter() - started):.0f} tokens a second, in a context of {model.context_size:,}",
    )
