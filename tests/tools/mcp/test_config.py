import json
import os
from pathlib import Path

import pytest

from onhand import OnhandError
from onhand.tools.mcp.config import read_config

COMMENTED = r"""
// Kept in C:\Users\ada, as "mcp.json"
{
    /* one server \*/
    "servers": {
        "notes": {
            "command": "python", // or 'python3'
            "args": ["https://notes.example/*all*/", "C:\\Users\\ada", "a,]", "\u00e9\ud83d\ude42",],
        },
    },
}
"""


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    """A user's home folder, with the process in another."""
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "ada"))
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    return tmp_path / "ada"


def written(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8-sig", newline="\r\n")
    return path


def read_one(path, inputs=(), **entry):
    config = {"inputs": list(inputs), "servers": {"notes": {"command": "python"} | entry}}
    servers, problems = read_config(written(path, json.dumps(config)))
    [outcome] = servers + problems
    return outcome


def test_comments_and_trailing_commas(tmp_path):
    [server], problems = read_config(written(tmp_path / "mcp.json", COMMENTED))
    assert (server.args, problems) == (["https://notes.example/*all*/", "C:\\Users\\ada", "a,]", "é🙂"], [])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            '// note\n{"servers": {"a": {"command": "C:\\Apps\\secret"}}}',
            "line 2, column 34. Write each backslash twice",
        ),
        ('// note\n{"servers": {"a": 1 "secret": 2}}', "line 2, column 21"),
        ('{"servers": {"a": “secret”}}', "straight double quotes"),
        ('{"servers": {"secret": {', "Unexpected end"),
        ("", "it is empty"),
        ("// note\n" + "[" * 5000, "nested too deeply"),
        ('{"servers": {}} // ' + "secret" * 50_000, "up to 200,000 characters"),
    ],
    ids=range(7),
)
def test_a_broken_file_is_refused_with_the_cause_and_is_not_quoted(tmp_path, text, words):
    with pytest.raises(OnhandError, match=words) as refusal:
        read_config(written(tmp_path / "mcp.json", text))
    assert "secret" not in str(refusal.value)


def test_a_large_file_of_plain_json_is_read(tmp_path):
    config = {"history": ["x" * 100] * 20_000, "mcpServers": {"notes": {"command": "python"}}}
    [server], _ = read_config(written(tmp_path / "mcp.json", json.dumps(config)))
    assert server.name == "notes"


@pytest.mark.parametrize(
    ("file", "workspace", "start"),
    [
        ("shop/.vscode/mcp.json", "shop", "shop"),
        ("shop/.cursor/mcp.json", "shop", "shop"),
        ("shop/.mcp.json", "shop", "elsewhere"),
        ("ada/.cursor/mcp.json", "elsewhere", "elsewhere"),
        ("ada/.config/Code/User/mcp.json", "elsewhere", "elsewhere"),
        ("home/mcp.json", "elsewhere", "elsewhere"),
    ],
)
def test_the_workspace_is_the_project_that_the_file_belongs_to(tmp_path, file, workspace, start):
    server = read_one(Path("..", file), args=["${workspaceFolder}", "${workspaceFolderBasename}"])
    assert server.args == [str(tmp_path / workspace), workspace]
    assert server.cwd == str(tmp_path / start)


def test_the_other_variables_of_editors(tmp_path, user, monkeypatch):
    monkeypatch.setenv("WORD", "${userHome}")
    expected = {
        "${userHome}${/}a${pathSeparator}b": str(user / "a" / "b"),
        "${workspaceFolder:shop}": str(tmp_path / "shop"),
        "${cwd}": os.fspath(Path.cwd()),
        "${input:port}": "8080",
        "${env:WORD}": "${userHome}",
        "${env:userHome:-unset}": "unset",
    }
    file = tmp_path / "shop/.vscode/mcp.json"
    assert read_one(file, [{"id": "port", "default": "8080"}], args=list(expected)).args == list(expected.values())
    assert "only an editor can fill in ${input:key}" in read_one(file, [{"id": "key"}], args=["${input:key}"])


@pytest.mark.parametrize("name", ["${workspaceFolder}/.env", ".env", "~/../shop/.env"])
def test_an_env_file_lies_under_env(tmp_path, user, name):
    user.mkdir()
    written(tmp_path / "shop/.env", 'A=1\n# note\nexport B="two\nlines" # note\nC=p${x}\nD=file\nE\n')
    server = read_one(tmp_path / "shop/.vscode/mcp.json", envFile=name, env={"D": "env", "F": None})
    assert server.env == {"A": "1", "B": "two\nlines", "C": "p${x}", "D": "env"}


def test_a_server_whose_env_file_or_disabled_tools_cannot_be_read_is_left_out(tmp_path):
    assert "Could not read" in read_one(tmp_path / "mcp.json", envFile="absent.env")
    assert "disabledTools" in read_one(tmp_path / "mcp.json", disabledTools="erase")
