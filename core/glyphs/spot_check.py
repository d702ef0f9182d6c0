"""Tell, from a few small windows, whether a PDF has numbers that are neither text nor filled curves."""

import numpy as np

from ..boxes import Array
from ..label import is_number, is_strokes
from ..progress import Progress
from ..sheets import pdfium
from ..sheets.pdf import PdfPage
from ..sheets.pdf_objects import PATH
from .pixels import read_words

FEWEST_STROKES, FEWEST_NUMBERS = 30, 3


def shows_numbers(page: PdfPage, objects: Array, centres: Array, scale: float, side: int, progress: Progress) -> bool:
    """Draw these objects alone around each centre (n, 2), and say whether several sure numbers are among them."""
    page.objects.show_only(objects)
    windows = [page.render(np.c_[np.eye(2) * scale, side / 2 - centre * scale], side, side) for centre in centres]
    labels = read_words(np.concatenate(windows, axis=1), progress, height=13)[0]
    sure = {label.text for label in labels if label.legibility > 0.95 and len(label.text) > 1}
    return sum(is_number(text) and not is_strokes(text) for text in sure) >= FEWEST_NUMBERS


def has_stroked_numbers(page: PdfPage, progress: Progress) -> bool:
    """Look for CAD lettering, which is drawn with a pen."""
    objects = page.objects
    paths = objects.where(PATH)
    counts = np.array(pdfium.each("FPDFPath_CountSegments", objects.handle[paths]), int)
    paths, counts = paths[counts >= 2], counts[counts >= 2]
    hollow = pdfium.read("FPDFPath_GetDrawMode", objects.handle[paths], dtype=np.int32, outputs=2)[:, 0] == 0
    paths, counts, bounds = paths[hollow], counts[hollow], objects.bounds(paths[hollow])
    short, long = np.sort(bounds[:, 2:] - bounds[:, :2], axis=1).T
    small = (long > 1.5) & (long < 30)
    glyphs = np.flatnonzero(small & (counts >= 8) & (short > 1) & (short < 14))
    if len(glyphs) < FEWEST_STROKES:
        return False
    chosen = glyphs[:: len(glyphs) // 14 + 1]
    scale = 12 / np.clip(np.median(short[glyphs]), 2.5, 8)
    return shows_numbers(page, paths[small], (bounds[chosen, :2] + bounds[chosen, 2:]) / 2, scale, 96, progress)


def has_pictured_numbers(page: PdfPage, images: Array, scale: float, near: Array, progress: Progress) -> bool:
    """Look in images, around some of the vector numbers (n, 2) over them, where the buildings are."""
    return shows_numbers(page, images, near[:: len(near) // 5 + 1], min(scale, 300 / 72), 448, progress)
