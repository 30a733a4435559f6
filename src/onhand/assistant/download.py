"""Fetch a model in a process of its own, since a transfer that is under way on a thread cannot be stopped.

That process runs this module. It writes a line of JSON for each report, and gives up when its input is closed.
"""

import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress

from onhand.errors import ModelError, OnhandError
from onhand.weights import locate
from onhand.weights.progress import watcher
from onhand.workers import on_thread, wait_for

Listener = Callable[[str | None, float], None]
"""Hears each new step, and with None how much of the current one is done."""

_SECONDS_TO_TIDY_UP = 5


def download(name: str, listener: Listener, cancel: threading.Event) -> None:
    """Returns when the model is installed and ready to load, or when it has stopped because `cancel` was set."""
    command = [sys.executable, "-P", "-m", __name__, name]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        reports = process.stdout
        reading = on_thread(lambda: _relay(reports, listener))
        if not wait_for(reading, cancel):
            process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            process.wait(_SECONDS_TO_TIDY_UP)
        process.kill()
        error = reading.result()
    if process.returncode != 0 and not cancel.is_set():
        raise ModelError(error or "The download ended unexpectedly. The terminal may say why.")


def _relay(lines: Iterable[bytes], listener: Listener) -> str:
    """Returns the error that was reported, if there was one."""
    error = ""
    for line in lines:
        try:
            report = json.loads(line)
        except ValueError:  # a library has printed something
            continue
        match report:
            case {"step": step, "done": done}:
                listener(step, done)
            case {"error": text}:
                error = text
    return error


def _report(**fields: object) -> None:
    os.write(sys.stdout.fileno(), f"{json.dumps(fields)}\n".encode())


def _interrupt_when_input_closes() -> None:
    """As Ctrl-C does, after which the Hub's client removes the file that it had not finished."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGINT)


def _fetch(name: str) -> int:
    from onhand.backends.choice import choose_backend
    from onhand.backends.loading import prepare

    watcher.set(lambda step, done: _report(step=step, done=done))
    try:
        path = locate(name)
        prepare(path, choose_backend(name, path, None).backend)
    except OnhandError as error:
        _report(error=str(error))
        return 1
    return 0


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background starts with it ignored
    try:
        on_thread(_interrupt_when_input_closes)
        sys.exit(_fetch(sys.argv[1]))
    except KeyboardInterrupt:
        sys.exit(1)
