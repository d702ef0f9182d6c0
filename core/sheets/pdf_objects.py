"""Everything that a PDF page draws, as arrays in drawing order."""

import ctypes
from dataclasses import dataclass

import numpy as np

from ..boxes import Array
from . import pdfium
from .page import Rect

TEXT, PATH, IMAGE, SHADING, FORM = range(1, 6)
CURVE, MOVE = 1, 2
POINT = np.dtype({"names": ["xy", "kind"], "formats": ["2f4", "u1"], "offsets": [0, 8], "itemsize": 12})


@dataclass
class PageObjects:
    """`outer` (n, 3, 3) maps the space that each object is drawn in, which may be a form's, to the page."""

    handle: Array
    kind: Array
    outer: Array
    forms: Array
    active: Array

    @classmethod
    def from_page(cls, page: int, user_to_page: Array) -> "PageObjects":
        parts: list[tuple[Array, Array, Array]] = []
        forms = []

        def walk(parent: int, count: str, get: str, outer: Array) -> None:
            handles = np.array(pdfium.each(get, parent, np.arange(pdfium.function(count)(parent))), np.int64)
            kinds, start = np.array(pdfium.each("FPDFPageObj_GetType", handles), int), 0
            for stop in [*np.flatnonzero(kinds == FORM), len(handles)]:
                parts.append((handles[start:stop], kinds[start:stop], np.broadcast_to(outer, (stop - start, 3, 3))))
                start = stop + 1
                if stop < len(handles):
                    forms.append(form := int(handles[stop]))
                    inner = outer @ own_matrices(handles[stop:start])[0]
                    walk(form, "FPDFFormObj_CountObjects", "FPDFFormObj_GetObject", inner)

        walk(page, "FPDFPage_CountObjects", "FPDFPage_GetObject", user_to_page)
        handle, kind, outer = map(np.concatenate, zip(*parts, strict=True))
        return cls(handle, kind, outer, np.array(forms, np.int64), np.ones(len(handle), bool))

    def where(self, kind: int) -> Array:
        return np.flatnonzero(self.kind == kind)

    def bounds(self, which: Array) -> Array:
        """Return left, top, right and bottom on the page (n, 4)."""
        box = pdfium.read("FPDFPageObj_GetBounds", self.handle[which], dtype=np.float32, outputs=4)
        outer = self.outer[which]
        centre = np.einsum("nij,nj->ni", outer[:, :2, :2], (box[:, :2] + box[:, 2:]) / 2) + outer[:, :2, 2]
        half = np.einsum("nij,nj->ni", abs(outer[:, :2, :2]), (box[:, 2:] - box[:, :2]) / 2)
        return np.c_[centre - half, centre + half]

    def colours(self, which: Array, stroke: bool = False) -> Array:
        """Return red, green, blue and opacity (n, 4), from 0 to 255."""
        getter = "FPDFPageObj_GetStrokeColor" if stroke else "FPDFPageObj_GetFillColor"
        return pdfium.read(getter, self.handle[which], dtype=np.uint32, outputs=4).astype(int)

    def paint(self, which: Array, colours: Array, stroke: bool = False) -> None:
        setter = "FPDFPageObj_SetStrokeColor" if stroke else "FPDFPageObj_SetFillColor"
        pdfium.each(setter, self.handle[which], *colours.T)

    def show_only(self, which: Array) -> None:
        """Have the page draw these objects and no others."""
        active = np.zeros_like(self.active)
        active[which] = True
        changed = np.flatnonzero(active != self.active)
        pdfium.each("FPDFPageObj_SetIsActive", self.handle[changed], active[changed].astype(int))
        self.active = active

    def blanks_between(self, lettering: Array, least_area: float) -> list[Rect]:
        """Return the large white rectangles painted after some of these objects and before others, as insets are."""
        paths = self.where(PATH)
        paths = (
            paths[(paths > lettering[len(lettering) // 5]) & (paths < lettering[-1])] if len(lettering) else paths[:0]
        )
        paths = paths[np.isin(pdfium.each("FPDFPath_CountSegments", self.handle[paths]), (4, 5))]
        paths = paths[(self.colours(paths) > 245).all(1)]
        paths = paths[pdfium.read("FPDFPath_GetDrawMode", self.handle[paths], dtype=np.int32, outputs=2)[:, 0] > 0]
        bounds, found = self.bounds(paths), []
        for index in np.flatnonzero((bounds[:, 2:] - bounds[:, :2]).prod(1) > least_area)[:50]:
            corners = np.round(self.path_points(paths[[index]])[0])
            if len(set(corners.real)) == len(set(corners.imag)) == 2:
                found.append(tuple(bounds[index].tolist()))
        return found

    def image_areas(self, which: Array) -> tuple[Array, Array]:
        """Return the area that each image covers on the page, and its pixels to a point."""
        size = pdfium.read("FPDFImageObj_GetImagePixelSize", self.handle[which], dtype=np.uint32, outputs=2)
        area = np.maximum(abs(np.linalg.det(self.outer[which] @ own_matrices(self.handle[which]))), 1e-9)
        return area, np.sqrt(size.prod(1, float) / area)

    def path_points(self, which: Array) -> tuple[Array, Array, Array]:
        """Return the paths' points on the page as complex numbers, each one's kind, and the object it belongs to."""
        counts = np.maximum(pdfium.each("FPDFPath_CountSegments", self.handle[which]), 0).astype(int)
        which, counts = which[counts > 0], counts[counts > 0]
        points = segments(self.handle[which], counts)
        (a, c, e), (b, d, f), _ = (self.outer[which] @ own_matrices(self.handle[which])).transpose(1, 2, 0)
        x_axis, y_axis, origin = (np.repeat(term, counts) for term in (a + 1j * b, c + 1j * d, e + 1j * f))
        return (
            x_axis * points["xy"][:, 0] + y_axis * points["xy"][:, 1] + origin,
            points["kind"],
            np.repeat(which, counts),
        )


def own_matrices(handles: Array) -> Array:
    return pdfium.matrices(pdfium.read("FPDFPageObj_GetMatrix", handles, dtype=np.float32, fields=6))


def segments(paths: Array, counts: Array) -> Array:
    """Return the points of paths as POINT records.

    Three calls for each point would take longer than all the rest of reading a sheet. PDFium keeps a path's points
    side by side, so they are copied in one piece, provided that the first path copied so agrees with the calls.
    """

    def one_by_one(paths: Array, counts: Array) -> Array:
        index = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        handles = np.array(pdfium.each("FPDFPath_GetPathSegment", np.repeat(paths, counts), index), np.int64)
        points = np.zeros(len(handles), POINT)
        points["xy"] = pdfium.read("FPDFPathSegment_GetPoint", handles, dtype=np.float32, outputs=2)
        points["kind"] = pdfium.each("FPDFPathSegment_GetType", handles)
        return points

    first, last = (np.array(pdfium.each("FPDFPath_GetPathSegment", paths, at), np.int64) for at in (0, counts - 1))
    if (counts > 1).any() and (last - first == (counts - 1) * POINT.itemsize).all():
        copied = np.frombuffer(
            b"".join(map(ctypes.string_at, first.tolist(), (counts * POINT.itemsize).tolist())), POINT
        )
        if np.array_equal(copied[: counts[0]], one_by_one(paths[:1], counts[:1])):
            return copied
    return one_by_one(paths, counts)
