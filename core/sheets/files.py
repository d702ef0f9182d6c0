"""Open a sheet of any kind as pages."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..errors import OptionError, SheetError
from . import pdfium
from .image import FORMATS, ImagePage
from .page import Page
from .pdf import PdfPage, open_pdf


def page_numbers(wanted: str | None, count: int) -> list[int]:
    """Return the pages, from 1, that a text names.

    >>> page_numbers("1, 3-5", 9)
    [1, 3, 4, 5]
    """
    numbers: set[int] = set()
    for part in (wanted or f"1-{count}").split(","):
        found = re.fullmatch(r"\s*(\d{1,9})\s*(?:[-\u2013]\s*(\d{1,9})\s*)?", part)
        if not found:
            raise OptionError(f"PAGES is {wanted!r}. Give page numbers and ranges, such as 1,3-5.")
        first, last = int(found[1]), int(found[2] or found[1])
        if not 1 <= first <= last <= count:
            raise OptionError(f"PAGES asks for {part.strip()}, but the sheet's pages run from 1 to {count}.")
        numbers.update(range(first, last + 1))
    return sorted(numbers)


@contextmanager
def open_sheet(path: Path, wanted: str | None = None) -> Iterator[list[Page]]:
    """Yield the wanted pages of a PDF, PNG, JPEG or TIFF. The file's content decides, not its name."""
    try:
        with path.open("rb") as file:
            head = file.read(1024)
    except OSError as error:
        raise SheetError(f"The sheet {path} can't be opened ({error.strerror}). Check its name and place.") from error
    pages: Sequence[Page]
    if not head:
        raise SheetError(f"{path.name} is empty. Download or export it again.")
    if head[:2] in FORMATS:
        pages = [ImagePage(path, head[:2])]
    elif head[:4] in (b"II*\0", b"II+\0", b"MM\0*", b"MM\0+"):
        from .tiff import tiff_pages

        pages = tiff_pages(path)
    elif b"%PDF-" in head:
        with pdfium.LOCK:
            document = open_pdf(path)
            try:
                yield [PdfPage(path, document, number) for number in page_numbers(wanted, len(document))]
            finally:
                document.close()
        return
    else:
        raise SheetError(f"{path.name} is not a PDF, PNG, JPEG or TIFF. Save the sheet in one of those formats.")
    yield [pages[number - 1] for number in page_numbers(wanted, len(pages))]
