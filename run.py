#!/usr/bin/env python3
"""Run onhand from a clone, setting up .venv on first use.

python3 run.py ask "What's 23% of 890?"   any onhand command
python3 run.py test [pytest options]      the tests
"""

import hashlib
import os
import re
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
    compiles = "gguf" in extras
    print("Setting up .venv." + (" Compiling llama.cpp takes some minutes." if compiles else ""), file=sys.stderr)
    if not any(VENV.glob("installed*")):
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    environment = {"SKBUILD_CMAKE_DEFINE": f"CMAKE_PROJECT_INCLUDE={(ROOT / 'lean.cmake').as_posix()}", **os.environ}
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile", "-e", f".{extras}"]
    if subprocess.call(pip, cwd=ROOT, env=environment, stdin=subprocess.DEVNULL, stdout=sys.stderr):
        needs = "a network connection and a C++ compiler" if compiles else "a network connection"
        sys.exit(f"The install failed; see above. It needs {needs}.")
    stamp.write_text(wanted)


def asks_for_gguf(arguments: list) -> bool:
    """Whether the command names llama.cpp, or a model that only llama.cpp runs."""
    words = [word for argument in arguments for word in re.split("(?<=^--model)=|(?<=^--backend)=", argument)]
    values = {word: words[index + 1] for index, word in enumerate(words[:-1])}
    model = values.get("--model") or values.get("-m") or ""
    if words[:2] == ["models", "pull"]:
        model = values.get("pull", "")
    if "--backend" in values or any(word.startswith("--base-url") for word in words):
        return values.get("--backend") == "llama.cpp"
    is_folder_with_gguf = bool(model) and any(Path(model).glob("*.gguf"))
    return is_folder_with_gguf or bool(re.search(r"gguf|:(?!Q8_0$)\w+$", model, re.IGNORECASE))


def main(arguments: list) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("onhand needs Python 3.11 or newer.")
    testing = arguments[:1] == ["test"]
    if testing:
        install("[dev,gguf]")
        os.chdir(ROOT)
    else:
        install("[gguf]" if asks_for_gguf(arguments) else "")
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
