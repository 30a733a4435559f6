"""Read a Word document. Its pages depend on the program that shows it, so its headings say where a passage is."""

import zipfile
import zlib
from pathlib import Path
from typing import Any

from onhand.errors import DocumentError
from onhand.retrieval.passages import Passage
from onhand.retrieval.readers.outline import Outline

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
"""How an encrypted document begins, and one in the old binary format."""
_MOST_UNPACKED_BYTES = 512 << 20
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_SPACES = (f"{_WORD}tab", f"{_WORD}br", f"{_WORD}p")


def read_word(path: Path) -> list[Passage]:
    import docx
    from lxml.etree import XMLSyntaxError

    with path.open("rb") as file:
        if file.read(len(_COMPOUND_FILE)) == _COMPOUND_FILE:
            raise DocumentError(f"{path} is locked with a password, or is an old .doc file. Save it as a plain .docx.")
        try:
            if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > _MOST_UNPACKED_BYTES:
                raise DocumentError(f"{path} unpacks to more than {_MOST_UNPACKED_BYTES >> 20} MiB.")
            document = docx.Document(file)
        except (zipfile.BadZipFile, zlib.error, XMLSyntaxError, KeyError, ValueError, EOFError) as error:
            raise DocumentError(f"{path} is damaged, or is not a Word document.") from error

    headings = {style.style_id for style in document.styles if (style.name or "").startswith(("Heading", "Title"))}
    outline = Outline()
    _add_blocks(document.element.body, headings, outline)
    return outline.parts()


def _add_blocks(parent: Any, heading_styles: set[str], outline: Outline) -> None:
    """By the XML, since python-docx's own text leaves out content controls and tracked insertions."""
    for element in parent:
        if element.tag == f"{_WORD}tbl":
            rows = element.findall(f"{_WORD}tr")
            outline.add_table([list(map(_text_within, row.findall(f"{_WORD}tc"))) for row in rows])
        elif element.tag != f"{_WORD}p":
            _add_blocks(element, heading_styles, outline)
        elif element.style in heading_styles:
            outline.add_heading(_text_within(element))
        else:
            outline.add_paragraph(_text_within(element))


def _text_within(element: Any) -> str:
    pieces = []
    for inner in element.iter(f"{_WORD}t", f"{_WORD}noBreakHyphen", *_SPACES):
        if inner.tag in _SPACES:
            pieces.append(" ")
        else:
            pieces.append((inner.text or "") if inner.tag == f"{_WORD}t" else "-")
    return " ".join("".join(pieces).split())
