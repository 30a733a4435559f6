"""Read a PDF's text with PDFium."""

import re
import threading
from contextlib import closing
from pathlib import Path

from onhand.errors import DocumentError
from onhand.retrieval.passages import Passage

_MOST_PAGES = 10_000
_BROKEN_WORD = re.compile("[\x02\ufffe]")
"""What PDFium puts for a hyphen at the end of a line."""
_FULL_LINE = 0.75
"""A line that is this share of the page's longest was probably broken only because it was full."""

_pdfium = threading.Lock()
"""PDFium may be used by one thread at a time, even for different files."""


def read_pdf(path: Path) -> list[Passage]:
    import pypdfium2

    parts = []
    try:
        with _pdfium, path.open("rb") as file, closing(pypdfium2.PdfDocument(file)) as document:
            if len(document) > _MOST_PAGES:
                raise DocumentError(f"{path} has more than {_MOST_PAGES:,} pages.")
            for number, page in enumerate(document, 1):
                with closing(page), closing(page.get_textpage()) as text:
                    parts.append(Passage(_unwrapped(text.get_text_bounded()), page=number))
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise DocumentError(f"{path} is locked with a password. Save a copy without one.") from error
        raise DocumentError(f"{path} is damaged, or is not a PDF.") from error
    if not any(part.text.strip() for part in parts):
        raise DocumentError(f"{path} has no text, so it is probably scanned. Run it through OCR first.")
    return parts


def _unwrapped(text: str) -> str:
    """A PDF has lines and no paragraphs, so full lines are joined to the next."""
    lines = _BROKEN_WORD.sub("", text).splitlines()
    full_length = _FULL_LINE * max(map(len, lines), default=0)
    return "".join(line + (" " if len(line) >= full_length else "\n") for line in lines)
