"""Read a file's text, page by page or section by section."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from onhand.errors import DocumentError, OnhandError
from onhand.retrieval.passages import Passage
from onhand.retrieval.readers.pdf import read_pdf
from onhand.retrieval.readers.structured import read_csv, read_html, read_markdown, read_plain
from onhand.retrieval.readers.word import read_word

READERS: dict[str, Callable[[Path], Iterable[Passage]]] = {
    ".txt": read_plain,
    ".md": read_markdown,
    ".markdown": read_markdown,
    ".html": read_html,
    ".htm": read_html,
    ".csv": read_csv,
    ".tsv": read_csv,
    ".pdf": read_pdf,
    ".docx": read_word,
}
LARGEST_FILE = 256 << 20
_MOST_CHARACTERS = 20_000_000


def read_parts(path: Path) -> list[Passage]:
    """A file of any other kind is read as plain text. Raises `DocumentError`, which names the file and the reason."""
    reader = READERS.get(path.suffix.lower(), read_plain)
    parts = []
    characters = 0
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise DocumentError(f"{path} is larger than {LARGEST_FILE >> 20} MiB.")
        for part in reader(path):
            characters += len(part.text)
            if characters > _MOST_CHARACTERS:
                raise DocumentError(f"{path} has more than {_MOST_CHARACTERS:,} characters of text.")
            if part.text.strip():
                parts.append(replace(part, path=path))
    except OSError as error:
        raise DocumentError(f"Could not read {path}: {error.strerror}.") from error
    except OnhandError as error:
        raise DocumentError(str(error)) from error
    if not parts:
        raise DocumentError(f"{path} has no text.")
    return parts
