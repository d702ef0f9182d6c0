"""Recognise each distinct shape once: draw a few of its copies among their neighbours, and read those as pixels."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..boxes import ANGLE, HEIGHT, Array, offsets, wrap
from ..label import GAP, Label
from ..progress import Progress
from ..sheets.pdf import PdfPage
from .pieces import Pieces
from .pixels import read_words
from .table import groups, ink_keys

WINDOW, GUTTER, GLYPH_PIXELS = 112, 16, 17.5
FIRST_ROUND, ROUNDS, MOST_WINDOWS = 80, 3, 2500
TURNED = dict(zip("69nudpbq", "96unpdqb", strict=True)) | {same: same for same in "081lI-/osxzHNOSXZ"}
"""What a glyph may be when it is upside down."""
TELLING = set("235689aegsRSG")
"""Glyphs that no building resembles."""
DIGIT_LIKE = str.maketrans("OolI", "0011")


@dataclass
class Meaning:
    """What a shape spells, with a box (n, 5) for each character in the shape's own coordinates."""

    text: str
    boxes: Array
    certainty: float
    looks: Array
    company: int = 3

    @property
    def weight(self) -> float:
        """A vote counts for more if it was read among other glyphs, which show its size and its line."""
        return self.certainty * min(self.company, 3) ** 2


def posed(boxes: Array, pose: Array | complex, centre: Array | complex) -> Array:
    """Turn and scale boxes by a complex factor, then move them."""
    middle = (boxes[:, 0] + 1j * boxes[:, 1]) * pose + centre
    turned = wrap(boxes[:, ANGLE] - np.angle(pose))
    return np.c_[middle.real, middle.imag, boxes[:, 2] * abs(pose), boxes[:, HEIGHT] * abs(pose), turned]


def pool(votes: list[Meaning]) -> Meaning:
    """Return what most votes agree on. Votes that differ only in which way is up, or as O does from 0, agree."""

    def agree(a: Meaning, b: Meaning) -> bool:
        turn = abs(wrap(a.boxes[0, ANGLE] - b.boxes[0, ANGLE]))
        text = "".join(TURNED.get(character, GAP) for character in b.text[::-1]) if turn > 2.7 else b.text
        return not 0.45 < turn <= 2.7 and a.text.translate(DIGIT_LIKE).lower() == text.translate(DIGIT_LIKE).lower()

    votes = sorted(votes, key=lambda vote: -vote.weight)[:10]
    camps = [[other for other in votes if agree(vote, other)] for vote in votes[:4]]
    camp = max(camps, key=lambda camp: sum(vote.weight for vote in camp))
    weights: dict[str, float] = defaultdict(float)
    for vote in camp:
        weights[vote.text] += vote.weight * (3 if vote.text in ("0", "1") else 1)
    best = next(vote for vote in camp if vote.text == max(weights, key=lambda text: weights[text]))
    turns = np.array([wrap(vote.boxes[0, ANGLE] - best.boxes[0, ANGLE]) for vote in camp])
    alike = [vote for vote, turn in zip(camp, turns, strict=True) if vote.text == best.text and abs(turn) < 0.45]
    boxes = np.median([vote.boxes for vote in alike], axis=0)
    boxes[:, ANGLE] = best.boxes[0, ANGLE] + np.median(wrap(turns, np.pi))
    share = sum(vote.weight for vote in camp) / (sum(vote.weight for vote in votes) + 1e-9)
    return Meaning(
        best.text, boxes, best.certainty * min(share / 0.8, 1) ** 2, np.mean([v.looks for v in alike], axis=0)
    )


class Recogniser:
    def __init__(self, page: PdfPage, pieces: Pieces) -> None:
        self.page, self.pieces, self.ink = page, pieces, ink_keys(pieces.ink)
        self.xy, size = pieces.xy, pieces.size
        self.tree = KDTree(self.xy)
        beside = (abs(np.diff(pieces.centre)) < np.maximum(size[1:], size[:-1]) * 1.1) & (np.diff(self.ink) == 0)
        self.company = np.r_[beside, False].astype(int) + np.r_[False, beside]
        # A dot or a dash is drawn at the scale of the glyphs beside it.
        around = np.maximum(np.r_[size[1:] * beside, 0], np.r_[0, size[:-1] * beside])
        self.scale = GLYPH_PIXELS / np.where(size < 0.8 * around, around, size)
        self.copies = {int(pieces.shape[members[0]]): members for members in groups(pieces.shape)}
        self.votes: dict[int, list[Meaning]] = defaultdict(list)
        self.tried = np.zeros(len(size), bool)

    def near(self, piece: int, pixels: float) -> Array:
        found = np.array(self.tree.query_ball_point(self.xy[piece], pixels / self.scale[piece], p=np.inf))
        return found[self.ink[found] == self.ink[piece]]

    def choose(self, shapes: list[int]) -> list[int]:
        """Pick pieces to draw, so that each shape is seen a few times. One window shows several shapes."""
        chosen, expected = [], defaultdict(int, {shape: len(votes) for shape, votes in self.votes.items()})
        for shape in shapes[::-1]:
            copies = self.copies[shape]
            wanted = (2 if len(copies) < 40 else 5) + 3 * self.disputed(shape)
            shuffled = np.random.default_rng(shape).permutation(copies[~self.tried[copies]])
            for piece in shuffled[np.argsort(-self.company[shuffled], kind="stable")][:wanted]:
                if expected[shape] < wanted and not self.tried[piece]:
                    chosen.append(int(piece))
                    for other in self.near(piece, WINDOW / 2 - GLYPH_PIXELS):
                        if self.company[other] and abs(math.log(self.scale[other] / self.scale[piece])) < 0.3:
                            expected[self.pieces.shape[other]] += 1
                    self.tried[piece] = True
        return chosen[-MOST_WINDOWS:]

    def disputed(self, shape: int) -> bool:
        votes = self.votes.get(shape)
        return bool(votes) and pool(self.votes[shape]).certainty < 0.9

    def look(self, chosen: list[int], progress: Progress) -> None:
        """Draw a window around each piece into one mosaic, read it, and count each glyph as a vote for a shape."""
        across, pitch = math.ceil(math.sqrt(len(chosen))), WINDOW + GUTTER
        mosaic = np.full((math.ceil(len(chosen) / across) * pitch, across * pitch, 3), 255, np.uint8)
        for cell, piece in enumerate(chosen):
            progress.check()
            self.page.objects.show_only(self.pieces.owner[self.near(piece, WINDOW / 2)])
            matrix = np.c_[np.eye(2) * self.scale[piece], WINDOW / 2 - self.xy[piece] * self.scale[piece]]
            top, left = cell // across * pitch, cell % across * pitch
            mosaic[top : top + WINDOW, left : left + WINDOW] = self.page.render(matrix, WINDOW, WINDOW)
        for label in read_words(mosaic, progress, height=16, careful=True)[0]:
            col, row = (label.box[:2] // pitch).astype(int)
            if 0 <= col < across and 0 <= row * across + col < len(chosen) and label.box[HEIGHT] > 11:
                piece = chosen[row * across + col]
                corner = self.xy[piece] - (np.array([col, row]) * pitch + WINDOW / 2) / self.scale[piece]
                label.move(1 / self.scale[piece], tuple(corner))
                self.count(label, self.near(piece, WINDOW / 2 - 0.7 * GLYPH_PIXELS))

    def count(self, label: Label, candidates: Array) -> None:
        pieces, height = self.pieces, label.box[HEIGHT]
        u, v = offsets(label.box, self.xy[candidates])
        close = (abs(v) < 0.75 * height) & (abs(u) < label.box[2] / 2 + 0.2 * height)
        reach, free = (
            offsets(label.box, label.glyphs[:, :2])[0],
            np.array([c not in " \0" for c in label.readings[0][0]]),
        )
        for piece in sorted(candidates[close], key=lambda piece: -pieces.size[piece]):
            outline = pieces.outlines[pieces.shape[piece]] * pieces.pose[piece] + pieces.centre[piece]
            u, v = offsets(label.box, np.c_[outline.real, outline.imag])
            mine = np.flatnonzero(free & (reach > u.min() - 0.08 * height) & (reach < u.max() + 0.08 * height))
            if len(mine) and np.ptp(v) < 1.8 * height:
                free[mine] = False
                boxes = posed(label.glyphs[mine] - [*self.xy[piece], 0, 0, 0], 1 / pieces.pose[piece], 0)
                text = "".join(label.readings[0][0][index] for index in mine)
                certainty = label.certainties[mine].prod() * min(label.legibility / label.certainties.prod(), 1)
                vote = Meaning(text, boxes, float(certainty), np.array([label.weight, label.slant]), len(label.text))
                self.votes[int(pieces.shape[piece])].append(vote)


def recognise(page: PdfPage, pieces: Pieces, progress: Progress) -> dict[int, Meaning]:
    """Return the meaning of each shape that is lettering.

    The commonest intricate shapes are read first. Then come all others as large as, and in the ink of, their glyphs.
    """
    reader = Recogniser(page, pieces)
    common = sorted(reader.copies, key=lambda shape: -len(reader.copies[shape]))
    wanted = [shape for shape in common if pieces.intricate[reader.copies[shape][0]]][:FIRST_ROUND]
    meanings: dict[int, Meaning] = {}
    for step in range(ROUNDS):
        if chosen := reader.choose(wanted):
            reader.look(chosen, progress.part(step / ROUNDS, (step + 1) / ROUNDS))
        meanings = {shape: pool(votes) for shape, votes in reader.votes.items()}
        sure = [shape for shape, meaning in meanings.items() if meaning.text in TELLING and meaning.certainty > 0.8]
        proven, kin = np.flatnonzero(np.isin(pieces.shape, sure)), np.zeros(len(pieces.shape), bool)
        for members in groups(reader.ink[proven]):
            low, high = np.quantile(pieces.size[proven[members]], [0.01, 0.99])
            size = GLYPH_PIXELS / reader.scale
            kin |= (reader.ink == reader.ink[proven[members[0]]]) & (size > 0.55 * low) & (size < 1.7 * high)
        lettering = [shape for shape in common if kin[reader.copies[shape]].any()]
        wanted = [shape for shape in lettering if shape not in meanings or meanings[shape].certainty < 0.9]
    return {shape: meanings[shape] for shape in lettering if shape in meanings and meanings[shape].certainty > 0.15}
