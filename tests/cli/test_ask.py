import json
import os
import signal
import subprocess
import sys

TOOLS = '''
import subprocess, sys
from onhand import tool

@tool
def get_weather(city: str) -> str:
    """Get the current weather for a city."""
    print("looking it up")
    subprocess.run([sys.executable, "-c", "print('and a child')"])
    return "31 degrees \\x1b[2J"

@tool(confirm=True)
def unlock_door(door: str) -> str:
    """Unlock a door."""
    return "unlocked"
'''


def test_the_readme_question_is_answered_through_the_calculator(onhand, real_path):
    done = onhand("ask", "What's 23% of 890?", "--model", real_path, "--temperature", 0)
    answer, progress = done.stdout, done.stderr
    assert "204.7" in answer
    assert progress.startswith("→ calculator(") and progress.endswith("= 204.7\n")


def test_json_with_piped_input_and_the_users_tools(onhand, real_path, tmp_path):
    (tmp_path / "mine.py").write_text(TOOLS)
    piped = "\ufeffWhat's the weather in Phoenix?\r\n".encode()
    done = onhand("ask", "--json", "--model", real_path, "--tools", tmp_path / "mine.py", piped=piped)
    result = json.loads(done.stdout)
    assert result["messages"][0] == {"role": "user", "content": "What's the weather in Phoenix?"}
    assert result["tool_calls"][0]["arguments"] == {"city": "Phoenix"}
    assert result["tool_results"][0]["result"] == "31 degrees \x1b[2J"
    assert done.stderr == "looking it up\nand a child\n"


def test_approval_is_asked_on_a_terminal_and_refused_without_one(onhand, real_path, tmp_path):
    (tmp_path / "mine.py").write_text(TOOLS)
    arguments = ("ask", "Unlock the front door", "--model", real_path, "--tools", tmp_path / "mine.py")
    assert "✗ Permission denied" in onhand(*arguments).stderr
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"y\n")
    progress = onhand.start(*arguments, stdin=terminal).communicate(timeout=60)[1].decode()
    os.close(keyboard)
    os.close(terminal)
    assert "? [y/N] ← unlocked" in progress


def test_ctrl_c_in_mid_answer_ends_with_one_line(onhand, real_path):
    process = onhand.start(
        "ask", "Write a very long story.", "--no-tools", "--model", real_path, stdin=subprocess.DEVNULL
    )
    process.stdout.read(1)
    process.send_signal(signal.SIGINT)
    assert (process.communicate(timeout=20)[1], process.returncode) == (b"Interrupted.\n", 130)


def test_bad_input_is_named(onhand, tmp_path):
    (tmp_path / "broken.py").write_text("x = 1\n1 / 0\n")
    assert "nothing to answer" in onhand("ask").stderr
    assert "not UTF-8" in onhand("ask", piped="hello".encode("utf-16")).stderr
    assert "broken.py, line 2: ZeroDivisionError" in onhand("ask", "Hi", "--tools", tmp_path / "broken.py").stderr


def test_importing_loads_no_heavy_library():
    heavy = "{'numpy', 'llama_cpp', 'pydantic', 'jinja2', 'huggingface_hub', 'llguidance', 'babel'}"
    code = f"import sys, onhand.cli; print(sorted({heavy} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
