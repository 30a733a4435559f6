import json
import shutil
import subprocess
import sys
import threading

import psutil
import pytest
import uvicorn

from onhand import Agent, McpTools, OnhandError
from onhand.builtins import calculator
from onhand.server.app import listen
from onhand.testing import ScriptedModel, call
from tests.support import mcp_server

HELPER = {"command": sys.executable, "args": [mcp_server.__file__]}


def agent_with(*tools):
    return Agent(ScriptedModel([]), tools)


def assert_ends(pid):
    def ended():
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert any(ended() or threading.Event().wait(0.1) for _ in range(100))


def test_a_server_that_fails_hangs_or_dies_works_on_the_next_call(monkeypatch):
    monkeypatch.setenv("SECRET", "not for children")
    monkeypatch.setenv("WORD", "hello")
    config = {"mcpServers": {"helper": HELPER | {"env": {"GREETING": "${WORD}"}}}}
    with McpTools(config, trust=["helper"], timeout=1) as tools:
        agent = agent_with(*tools)
        pids = []
        for mood, words in [("fail", "Not today"), ("die", "stopped"), ("hang", "Timed out"), ("fine", None)]:
            pid, *environment = agent.execute(call("calculator")).result.split()
            pids.append(int(pid))
            assert environment == ["hello", "None"]
            assert not words or words in agent.execute(call("calculator", mood=mood)).error
    assert pids[0] == pids[1] and len(set(pids)) == 3
    for pid in pids:
        assert_ends(pid)


def test_names_are_told_apart_and_trust_is_by_server_or_tool():
    with McpTools({"mcpServers": {"a": HELPER, "b b": HELPER}}, trust=["a/calculator"]) as tools:
        agent = agent_with(*tools, calculator)
        assert [it.name for it in agent.tools] == ["a_calculator", "b_b_calculator", "calculator"]
        assert agent.execute(call("a_calculator")).success
        assert agent.execute(call("b_b_calculator")).denied


@pytest.mark.parametrize(
    ("name", "trusted"),
    [
        ("notes", {"notes"}),
        ("notes/notes", {"notes"}),
        ("notes/", {"notes", "erase", "calculator"}),
        ("erase", set()),
    ],
)
def test_a_tool_named_like_its_server_is_trusted_alone(name, trusted):
    with McpTools({"mcpServers": {"notes": HELPER | {"env": {"MORE_TOOLS": "notes erase"}}}}, trust=[name]) as tools:
        assert {tool.name for tool in tools if not tool.options.confirm} == trusted


def test_a_name_that_is_both_a_server_and_a_tool_of_another_trusts_neither():
    with McpTools({"mcpServers": {"a": HELPER, "a/calculator": HELPER}}, trust=["a/calculator"]) as tools:
        assert [tool.options.confirm for tool in tools] == [True, True]
        assert "could mean 2" in tools.problems[0]


def test_an_editors_file_starts_its_server_as_the_editor_would(tmp_path):
    (tmp_path / ".vscode").mkdir()
    shutil.copy(mcp_server.__file__, tmp_path / "server.py")
    (tmp_path / ".env").write_text("GREETING=hello\nMORE_TOOLS='where erase'\n")
    entry = {
        "command": sys.executable,
        "args": ["${workspaceFolder}/server.py"],
        "envFile": "${workspaceFolder}/.env",
        "disabledTools": ["erase"],
    }
    (tmp_path / ".vscode/mcp.json").write_text(f'// Ours\n{{"servers": {{"notes": {json.dumps(entry)},}}}}')
    with McpTools(tmp_path / ".vscode/mcp.json", trust=["notes"]) as tools:
        agent = agent_with(*tools)
        assert [tool.name for tool in agent.tools] == ["calculator", "where"]
        assert agent.execute(call("calculator")).result.split()[1] == "hello"
        assert agent.execute(call("where")).result == str(tmp_path)


def test_streamable_http():
    app, headers = mcp_server.build().streamable_http_app(), []

    async def watched(scope, receive, send):
        headers.extend(scope.get("headers", ()))
        await app(scope, receive, send)

    with listen("127.0.0.1", 0, None) as listener:
        server = uvicorn.Server(uvicorn.Config(watched, log_level="critical", timeout_graceful_shutdown=1))
        (thread := threading.Thread(target=server.run, args=([listener],), daemon=True)).start()
        entry = {"type": "http", "url": f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", "headers": {"X-Key": "k"}}
        with McpTools({"servers": {"far": entry}}, trust=["far"]) as tools:
            assert agent_with(*tools).execute(call("calculator")).success
        server.should_exit = True
        thread.join()
    assert (b"x-key", b"k") in headers


def test_no_child_outlives_a_process_that_is_killed():
    config = {"mcpServers": {"stubborn": {"command": sys.executable, "args": [mcp_server.__file__, "stay"]}}}
    code = f"import onhand; tools = onhand.McpTools({config}); print(len([*tools]), flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"1\n"
        children = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    assert children
    for child in children:
        assert_ends(child.pid)


def test_servers_that_cannot_be_used_are_named(tmp_path):
    servers = {
        "off": HELPER | {"disabled": True},
        "keyless": HELPER | {"env": {"K": "${NO_SUCH_VARIABLE}"}},
        "shapeless": {"command": "x", "args": "a b"},
        "absent": {"command": "no-such-command"},
        "crashing": {"command": sys.executable, "args": ["-c", "exit('Set TOKEN first')"]},
        "mute": {"command": sys.executable, "args": ["-c", "import time; time.sleep(60)"]},
    }
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}, indent=1), "utf-8-sig", newline="\r\n")
    with McpTools(tmp_path / "mcp.json", start_timeout=1) as tools:
        reasons = ["NO_SUCH_VARIABLE", "args", "was not found", "Set TOKEN first", "no answer in 1 s"]
        assert [reason in problem for reason, problem in zip(reasons, tools.problems, strict=True)] == [True] * 5
    (tmp_path / "mcp.json").write_text('{"mcpServers": {\n# none\n}}')
    with pytest.raises(OnhandError, match="line 2"):
        McpTools(tmp_path / "mcp.json")


def test_a_real_server_from_the_command_line(onhand, real_path, tmp_path):
    config = tmp_path / "mcp.json"
    config.write_text(
        json.dumps({"mcpServers": {"time": {"command": sys.executable, "args": ["-m", "mcp_server_time"]}}})
    )

    def ask():
        done = onhand("ask", "What time is it in Tokyo?", "--no-tools", "--mcp", config, "--model", real_path, "--json")
        return json.loads(done.stdout)["tool_results"][0]

    assert ask()["denied"]
    assert onhand("tools", "trust", "time", "--mcp", config).returncode == 0
    assert "+09:00" in ask()["result"]
