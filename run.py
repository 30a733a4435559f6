#!/usr/bin/env python3
"""Run onhand from a clone, setting up .venv on first use.

python3 run.py ask "What's 23% of 890?"   any onhand command
python3 run.py test [pytest options]      the tests
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extras: str) -> None:
    stamp = VENV / f"installed{extras}"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Setting up .venv. The first time compiles llama.cpp, which takes some minutes.", file=sys.stderr)
    if not any(VENV.glob("installed*")):
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    environment = {"SKBUILD_CMAKE_DEFINE": f"CMAKE_PROJECT_INCLUDE={(ROOT / 'lean.cmake').as_posix()}", **os.environ}
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-e", f".{extras}"]
    if subprocess.call(pip, cwd=ROOT, env=environment, stdin=subprocess.DEVNULL, stdout=sys.stderr):
        sys.exit("The install failed; see above. It needs a network connection and a C++ compiler.")
    stamp.write_text(wanted)


def main(arguments: list) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("onhand needs Python 3.11 or newer.")
    testing = arguments[:1] == ["test"]
    install("[dev]" if testing else "")
    if testing:
        os.chdir(ROOT)
    command = [str(PYTHON), "-m", *(["pytest", *arguments[1:]] if testing else ["onhand", *arguments])]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)
