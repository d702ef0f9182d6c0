"""The text route: take every character of a PDF page, with its exact box."""

import ctypes
import re

import numpy as np

from ..boxes import Array
from ..sheets import pdfium
from ..sheets.pdf import PdfPage
from ..sheets.pdf_objects import TEXT, own_matrices
from .strips import OTHER
from .table import Glyphs, groups
from .visibility import Probes

EM, ROW_PITCH, ROWS = 100.0, 400.0, 61
STROKED_ONLY, STROKED, UNPAINTED = (1, 5), (1, 2, 5, 6), (3, 7)
# PDFium gives code 2 for a hyphen that ends a row.
PLAIN = {2: "-", 0xAD: "-", 0x2010: "-", 0x2011: "-", 0x2012: "-", 0x2013: "-", 0x2212: "-", 0x2044: "/"}
PLAIN |= {0xFF10 + digit: str(digit) for digit in range(10)}


def font_name(font: int) -> str:
    name = ctypes.create_string_buffer(256)
    pdfium.function("FPDFFont_GetBaseFontName")(font, name, len(name))
    return re.sub(r"^[A-Z]{6}\+", "", name.value.decode("latin-1")) or "unnamed"


def characters(page: PdfPage, which: Array, rows: Array) -> tuple[Array, Array, Array, Array]:
    """Return each character's index in `which`, its code, whether that is unmapped, and its place in its row.

    The place is the pen's start and end, then the ink's left, right, bottom and top, in ems. PDFium's text page
    drops characters that it takes for repeats, which small turned labels often look like. So while it is made, each
    text object lies level and large on a row of its own.
    """
    objects = page.objects
    # Inner forms come first, because a form works out its bounds from what it holds when its matrix is set.
    moved = np.r_[objects.handle[which], objects.forms[::-1]]
    original = own_matrices(moved)
    pdfium.set_matrices(moved, np.r_[rows, np.tile(np.eye(3), (len(objects.forms), 1, 1))])
    rotation = page.page.get_rotation()
    page.page.set_rotation(0)
    text_page = page.page.get_textpage()
    page.page.set_rotation(rotation)
    handle = pdfium.address(text_page.raw)
    index = np.arange(text_page.count_chars())
    code = np.array(pdfium.each("FPDFText_GetUnicode", handle, index), int)
    index = index[(code != 13) & (code != 10)]
    index = index[np.array(pdfium.each("FPDFText_IsGenerated", handle, index), int) == 0]
    rank = {owner: place for place, owner in enumerate(objects.handle[which].tolist())}
    owner = np.array([rank.get(owner, -1) for owner in pdfium.each("FPDFText_GetTextObject", handle, index)], int)
    order = np.argsort(owner, kind="stable")[(owner < 0).sum() :]
    index, owner = index[order], owner[order]
    unmapped = np.array(pdfium.each("FPDFText_HasUnicodeMapError", handle, index), int) == 1
    ink = pdfium.read("FPDFText_GetCharBox", handle, index, dtype=np.float64, outputs=4)
    pen = pdfium.read("FPDFText_GetCharOrigin", handle, index, dtype=np.float64, outputs=2)
    loose = pdfium.read("FPDFText_GetLooseCharBox", handle, index, dtype=np.float32, fields=4)
    text_page.close()
    pdfium.set_matrices(moved, original)
    return owner, code[index], unmapped, np.c_[pen[:, 0], loose[:, 2], ink[:, :2], ink[:, 2:] - pen[:, 1:]] / EM


def digit_heights(font: Array, code: Array, top: Array) -> Array:
    """Return, for each character, how tall its font's digits are, in ems."""
    heights = np.empty(len(font))
    for members in groups(font):
        tall = np.quantile(top[members], 0.85)
        digits = top[members][(code[members] >= ord("0")) & (code[members] <= ord("9"))]
        heights[members] = np.median(digits) if len(digits) and np.median(digits) > 0.8 * tall else tall
    return np.where(heights > 1e-3, heights, 0.7)


def find_text(page: PdfPage) -> tuple[Glyphs, Array, Probes]:
    """Return the painted characters, a key for each that is the same for one glyph of one font, and their probes.

    A character with no usable Unicode is OTHER, with no certainty.
    """
    objects = page.objects
    which = objects.where(TEXT)
    mode = np.array(pdfium.each("FPDFTextObj_GetTextRenderMode", objects.handle[which]), int)
    size = pdfium.read("FPDFTextObj_GetFontSize", objects.handle[which], dtype=np.float32)[:, 0]
    colour, hollow = objects.colours(which), np.isin(mode, STROKED_ONLY)
    colour[hollow] = objects.colours(which[hollow], stroke=True)
    painted = ~np.isin(mode, UNPAINTED) & (colour[:, 3] > 20) & (size != 0)
    which, mode, size, colour = which[painted], mode[painted], size[painted], colour[painted]
    to_page = objects.outer[which] @ own_matrices(objects.handle[which])
    rows = np.tile(np.eye(3), (len(which), 1, 1))
    rows[:, 0, 0] = rows[:, 1, 1] = EM / size
    rows[:, 1, 2] = np.arange(len(which)) % ROWS * ROW_PITCH
    owner, code, unmapped, place = characters(page, which, rows)
    inked = (place[:, 3] > place[:, 2]) & (place[:, 5] > place[:, 4] + 1e-3) & (unmapped | ~np.isin(code, (32, 160)))
    inked &= abs(np.linalg.det(to_page))[owner] > 1e-12
    owner, code, unmapped, (start, end, left, right, bottom, top) = (
        owner[inked],
        code[inked],
        unmapped[inked],
        place[inked].T,
    )

    handles = np.array(pdfium.each("FPDFTextObj_GetFont", objects.handle[which]), np.int64)
    fonts, font = np.unique(handles[owner], return_inverse=True)
    tall = digit_heights(font, code, top)
    across, up, origin = to_page[owner, :2].transpose(2, 0, 1)
    across, up = across * size[owner, None], up * size[owner, None]
    em = np.hypot(*across.T)
    height = abs(across[:, 0] * up[:, 1] - across[:, 1] * up[:, 0]) / em * tall
    centre = origin + across * (left + right)[:, None] / 2 + up * tall[:, None] / 2
    box = np.c_[centre, (right - left) * em, height, np.arctan2(-across[:, 1], across[:, 0])]

    codes, inverse = np.unique(code, return_inverse=True)
    names = [PLAIN.get(value, chr(min(value, 0x10FFFF))) for value in codes.tolist()]
    usable = np.array([name.isprintable() and name != "\ufffd" for name in names], bool)[inverse] & ~unmapped
    glyphs = Glyphs(
        character=np.where(usable, np.array(names, "U1")[inverse], OTHER),
        box=box,
        bearings=np.c_[left - start, end - right] * (em / height)[:, None],
        owner=which[owner],
        ink=colour[owner, :3],
        font=np.array([font_name(handle) for handle in fonts.tolist()], object)[font],
        looks=np.zeros((len(box), 2)),
        certainty=usable.astype(float),
        visible=np.ones(len(box), bool),
        reversible=np.zeros(len(box), bool),
        spaced=np.r_[~inked[1:], False][: len(inked)][inked],
    )
    u, v = (grid.reshape(1, 9, 1) for grid in np.meshgrid([0.2, 0.5, 0.8], [0.15, 0.5, 0.85]))
    x, y = (
        low[:, None, None] + share * (high - low)[:, None, None]
        for low, high, share in ((left, right, u), (bottom, top, v))
    )
    points = origin[:, None] + x * across[:, None] + y * up[:, None]
    # A broken map can give many glyphs one code, so their exact sizes are part of the key.
    sizes = np.round(np.c_[right - left, bottom, top] * 500 + 0.25).astype(np.int64) % 2048
    glyph = np.unique((code << 33) + sizes @ [1 << 22, 1 << 11, 1], return_inverse=True)[1]
    return glyphs, font * 2**32 + glyph, Probes(glyphs.owner, glyphs.ink, height, np.isin(mode, STROKED)[owner], points)
