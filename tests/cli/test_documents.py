import json

import pytest

from benchmarks.documents.writing import write_pdf

pytestmark = pytest.mark.usefixtures("installed", "embedding_model")

FILLER = "The tenant keeps the stairs clean and reports any damp to the landlord. " * 40


@pytest.fixture
def lease(tmp_path):
    pages = [FILLER, "The deposit is 1,850 euros.", FILLER, "The bicycle shed has the code 4417.", FILLER]
    write_pdf(tmp_path / "lease.pdf", "\n---\n".join(pages))
    return tmp_path / "lease.pdf"


def test_a_document_is_added_searched_cited_and_removed(onhand, lease, tmp_path):
    (tmp_path / "torn.pdf").write_text("x")
    added = onhand("docs", "add", lease, tmp_path / "torn.pdf")
    assert (added.returncode, added.stdout) == (1, "Documents: 1 indexed, 1 left out.\n")
    assert "torn.pdf is damaged" in added.stderr
    assert onhand("docs", "search", "bike", "shed").stdout.startswith("lease.pdf, page 4\n  The bicycle")
    answer = onhand("ask", "According to my lease, how much is the deposit?").stdout
    assert "1850" in answer.replace(",", "") and "lease.pdf, page 2" in answer
    assert "Removed" in onhand("docs", "rm", "lease.pdf").stdout
    assert onhand("docs", "list").stdout.startswith("No documents")


def test_a_long_file_is_searched_for_one_conversation(onhand, lease, home):
    first = json.loads(onhand("ask", "--file", lease, "--json", "--temperature", 0, "How much is the deposit?").stdout)
    assert "1850" in first["text"].replace(",", "") and first["usage"]["prompt_tokens"] < 1500
    assert "4417" in onhand("ask", "--continue", "--temperature", 0, "And the code for the bicycle shed?").stdout
    onhand("ask", "--max-tokens", 1, "Hello")
    assert not list(home.glob("attachments/*")) and not (home / "documents.db").exists()
    assert "deposit" not in (home / "last-ask.json").read_text()


def test_nothing_is_kept_when_asked_not_to(onhand, lease, home):
    onhand("ask", "--no-remember", "--file", lease, "--max-tokens", 1, "Hello")
    assert not list(home.glob("attachments/*"))
    assert "no earlier question" in onhand("ask", "--continue", "Go on").stderr
