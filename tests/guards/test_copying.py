"""What is copied from the request arrives whole."""

import pytest

from onhand import Agent
from onhand.builtins import calculator
from onhand.testing import call
from tests.support import calls_of
from tests.support.guarded import turn


def search_files(pattern: str, folder: str | None = None) -> str:
    """Search the files."""
    return "None."


def create_account(name: str) -> str:
    """Create an account."""
    return "Created."


def rename_file(old_path: str, new_path: str) -> str:
    """Rename a file."""
    return "Renamed."


@pytest.mark.parametrize(
    ("prompt", "written", "made"),
    [
        ("Work out (14 + 6) / 5", "14 + 6 / 5", "(14 + 6) / 5"),
        ("What is (2 + 7) × (1 + 3)?", "2 + 7", "(2 + 7) * (1 + 3)"),
        ("What is (2 + 7) ^ 2?", "(2+7)**2", "(2+7)**2"),
        ("Add the tax (19) and 40", "19 + 40", "19 + 40"),
        ("Is (1 + 2) * 3 more than 1 + (2 * 3)?", "1 + 2 * 3", "1 + 2 * 3"),
    ],
)
def test_a_sum_keeps_its_brackets(prompt, written, made):
    result = turn([calculator], prompt, call("calculator", expression=written), "Done.", auto_execute=False)
    assert [pending.arguments for pending in result.pending_calls] == [{"expression": made}]


@pytest.mark.parametrize(
    ("prompt", "written", "made"),
    [
        ("Find Jürgen in my files", call("search_files", pattern="Jurgen"), {"pattern": "Jürgen"}),
        ("Find Kühn in my files", call("search_files", pattern="Kühlen"), {"pattern": "Kühn"}),
        ("Find München in my files", call("search_files", pattern="Munich"), {"pattern": "Munich"}),
        ("An account for José, ASCII only", call("create_account", name="jose"), {"name": "jose"}),
        ("An account for 김민수, not 김민지", call("create_account", name="김민수"), {"name": "김민수"}),
        (
            "Rename café.txt to menu.txt",
            call("rename_file", old_path="cafe.txt", new_path="menu.txt"),
            {"old_path": "café.txt", "new_path": "menu.txt"},
        ),
    ],
)
def test_a_name_keeps_its_accents_unless_they_may_be_unwanted(prompt, written, made):
    result = turn([search_files, create_account, rename_file], prompt, written, "Done.", guards={"choice": False})
    assert calls_of(result) == [(written.name, made)]


@pytest.mark.parametrize(
    ("prompt", "made"),
    [
        ("Look for tax", {"pattern": "tax"}),
        ("Look for tax in my Steuer stuff", {"pattern": "tax", "folder": "finance"}),
    ],
)
def test_a_read_has_no_filter_that_nobody_gave(prompt, made):
    result = turn([search_files], prompt, call("search_files", pattern="tax", folder="finance"), "None.")
    assert calls_of(result) == [("search_files", made)]


def test_the_default_model_keeps_brackets(real_model):
    result = Agent(real_model, [calculator]).generate_with_tools("Work out (310 + 90) / 16")
    assert "25" in result.text
