"""Draw what lies under and through a map's labels: buildings, lot lines, contours, hatching, symbols, imagery."""

import math
import random

import cv2
import numpy as np

from ...core.boxes import Array, corners

PRINT_INKS = [(255, 0, 0), (200, 30, 30), (0, 0, 255), (0, 90, 180), (50, 160, 0), (170, 110, 50), (200, 0, 200)]


def colour(rng: random.Random, low: float, high: float) -> Array:
    """Return a colour whose lightness lies between `low` and `high`, more often dull than vivid."""
    spread = rng.choice([0, 6, 12, 12, 25, 60])
    return np.clip(rng.uniform(low, high) + np.array([rng.gauss(0, spread) for _ in range(3)]), 0, 255)


def ink(rng: random.Random) -> Array:
    return rng.choice([np.zeros(3), colour(rng, 0, 60), colour(rng, 40, 150), np.array(rng.choice(PRINT_INKS), float)])


class Ground:
    """A canvas whose features are sized by `unit`, the height of its main labels.

    `spots` collects places that a detector could mistake for a word, and `plots` the boxes of the buildings.
    """

    def __init__(self, size: int, unit: float, rng: random.Random) -> None:
        self.size, self.unit, self.rng = size, unit, rng
        self.noise = np.random.default_rng(rng.getrandbits(32))
        self.one_ink = ink(rng) * rng.choice([0, 0, 0.3, 1]) if rng.random() < 0.35 else None
        self.paper = rng.choices([np.full(3, 255.0), colour(rng, 215, 255), colour(rng, 0, 220)], [7, 3, 0.5])[0]
        self.canvas = np.empty((size, size, 3), np.uint8)
        cv2.rectangle(self.canvas, (0, 0), (size, size), self.paper.tolist(), -1)
        self.imagery = self.one_ink is None and rng.random() < 0.16
        self.turn = rng.choice([0, rng.uniform(-1.6, 1.6), rng.uniform(-1.6, 1.6)])
        self.spots: list[Array] = []
        self.plots: list[Array] = []

    def point(self) -> Array:
        return np.array([self.rng.uniform(0, self.size), self.rng.uniform(0, self.size)])

    def pen(self) -> tuple[Array, int]:
        rng = self.rng
        shade = rng.choice([ink(rng), colour(rng, 90, 220)]) if self.one_ink is None else self.one_ink
        return shade, max(1, round(self.unit * rng.choices([0.03, 0.06, 0.1, 0.15, 0.3], [4, 5, 3, 1, 0.2])[0] - 0.5))

    def stroke(self, lines: list[Array] | Array, pen: tuple[Array, int], closed: bool = False) -> None:
        fixed = [(line * 16).astype(np.int32) for line in lines]
        cv2.polylines(self.canvas, fixed, closed, pen[0].tolist(), pen[1], cv2.LINE_AA, 4)

    def fill(self, ring: Array, shade: Array) -> None:
        cv2.fillPoly(self.canvas, [(ring * 16).astype(np.int32)], shade.tolist(), cv2.LINE_AA, 4)

    def hatch(self, ring: Array, pen: tuple[Array, int], gap: float, angles: list[float]) -> None:
        left, top = np.clip(ring.min(0), 0, self.size - 1).astype(int)
        right, bottom = np.clip(ring.max(0), 0, self.size - 1).astype(int) + 1
        inside, lines = np.zeros((2, bottom - top, right - left), np.uint8)
        cv2.fillPoly(inside, [(ring - [left, top]).astype(np.int32)], 255)
        reach = math.hypot(*inside.shape)
        for angle in angles:
            u, v = np.array([math.cos(angle), math.sin(angle)]), np.array([-math.sin(angle), math.cos(angle)])
            middles = np.arange(-reach, reach, gap)[:, None] * v
            ends = np.stack([middles - reach * u, middles + reach * u], 1).astype(np.int32)
            cv2.polylines(lines, list(ends), False, 255, pen[1])
        self.canvas[top:bottom, left:right][(inside & lines) > 0] = pen[0]

    def texture(self) -> None:
        """Lay down something like an aerial photograph: blotches at every scale."""
        total = np.zeros((3, 3, 3), np.float32) + colour(self.rng, 60, 170).astype(np.float32)
        for cells in (6, 14, 30, 70, 160):
            total = cv2.resize(total, (cells, cells), interpolation=cv2.INTER_CUBIC)
            total += self.noise.normal(0, self.rng.uniform(5, 26), (cells, cells, 1)).astype(np.float32)
            total += self.noise.normal(0, 40 / cells, (cells, cells, 3)).astype(np.float32)
        self.canvas = cv2.resize(np.clip(total, 0, 255).astype(np.uint8), (self.size, self.size))

    def buildings(self) -> None:
        """Draw rows of detached houses or terraces, with wings and sheds."""
        rng, unit = self.rng, self.unit
        pen, shade = self.pen(), colour(rng, *rng.choice([(170, 245), (170, 245), (90, 200)]))
        filled = self.imagery or rng.random() < (0.85 if self.one_ink is None else 0.2)
        hatched, gap, slope = rng.random() < 0.14, unit * rng.uniform(0.33, 0.9), rng.uniform(0, 3.2)
        outlined, scale = not filled or rng.random() < 0.8, rng.uniform(0.6, 1.5)
        for _ in range(rng.randint(2, 12)):
            angle = self.turn + rng.choice([0, math.pi / 2]) + rng.gauss(0, rng.choice([0.02, 0.4]))
            step, at = np.array([math.cos(angle), -math.sin(angle)]), self.point()
            terrace, front, depth = (
                rng.random() < 0.5,
                unit * (1.2 + rng.expovariate(1.3)),
                unit * rng.uniform(1.8, 4.2),
            )
            for _ in range(rng.randint(1, 12 if terrace else 7)):
                if not terrace:
                    front, depth = unit * rng.uniform(1.5, 5) * scale, unit * rng.uniform(1.3, 4) * scale
                at = at + step * front / 2
                box = np.array([*at, front, depth, angle])
                a, b, c, d = ring = corners(box[None])[0]
                if rng.random() < 0.5:
                    along, deep = (d - c) * rng.uniform(0.15, 0.7), (b - c) * rng.uniform(0.1, 0.5)
                    ring = np.array([a, b, c + deep, c + deep + along, c + along, d])
                extras = [
                    corners(np.array([[*(rng.choice(ring) + self.noise.normal(0, unit / 2, 2)), *size, angle]]))[0]
                    for size in self.noise.uniform(0.3, 1.5, (rng.choice([0, 0, 1, 2]), 2)) * unit
                ]
                for part in [*extras, ring]:
                    if filled:
                        self.fill(part, colour(rng, 50, 240) if self.imagery else shade)
                    if hatched:
                        self.hatch(
                            part,
                            (pen[0], min(pen[1], max(1, int(gap / 6)))),
                            gap,
                            [slope, slope + 1.57][: 1 + (slope < 0.6)],
                        )
                    if outlined:
                        self.stroke([part], pen, closed=True)
                    self.spots += [part.mean(0), rng.choice(part)]
                self.plots.append(box)
                at = at + step * (front / 2 + (0 if terrace else unit * rng.uniform(0.3, 3)))

    def lines(self, count: int) -> None:
        """Draw lot lines, contours and road edges in one pen: solid, dashed or ticked."""
        rng, pen = self.rng, self.pen()
        kind = rng.choice(["lots", "lots", "curves", "curves", "dashes", "ticks"])
        for _ in range(count):
            if kind == "lots":
                path = self.point() + np.cumsum(self.noise.normal(0, self.unit * 3.5, (rng.randint(2, 5), 2)), 0)
                self.stroke([path], pen)
            else:
                bend = np.cumsum(self.noise.normal(0, rng.choice([0, 0.002, 0.004, 0.012]), 80))
                heading = rng.choice([-self.turn, rng.uniform(0, 6.3)]) + np.cumsum(bend)
                steps = np.c_[np.cos(heading), np.sin(heading)] * self.unit * rng.uniform(0.2, 0.6)
                path = np.cumsum(steps, 0)
                path += self.point() - path[40]
                if kind == "dashes":
                    self.stroke(path.reshape(-1, rng.choice([2, 4]), 2), pen)
                else:
                    beside = self.noise.normal(0, self.unit * 0.7, 2)
                    self.stroke([path, path + beside][: rng.choice([1, 1, 2])], pen)
                    if kind == "ticks":
                        self.stroke(np.stack([path[::3], path[::3] + beside * 0.7], 1), pen)
            self.spots.append(path[len(path) // 2])

    def symbols(self) -> None:
        """Scatter one kind of point symbol: rings, dots, crosses, polygons or tufts."""
        rng, pen = self.rng, self.pen()
        radius, sides = self.unit * rng.uniform(0.12, 0.9), rng.choice([3, 4, 4, 16, 16, 16])
        angles = np.arange(sides) * 2 * math.pi / sides + rng.uniform(0, 6)
        ring, kind = np.c_[np.cos(angles), np.sin(angles)] * radius, rng.randrange(5)
        at, step = self.point(), self.noise.normal(0, radius * 3, 2)
        for _ in range(rng.randint(2, 12)):
            at = at + step if kind % 2 else self.point()
            if kind == 0 or (kind == 1 and sides == 3):
                self.fill(ring + at, pen[0])
            if kind < 4:
                self.stroke([ring + at], pen, closed=True)
            if kind > 2:
                self.stroke([np.array([at, at + tip]) for tip in ring[:: 1 + sides // 6]], pen)
            self.spots.append(at)

    def draw(self) -> None:
        """Draw everything that lies under the labels."""
        rng = self.rng
        if self.imagery:
            self.texture()
        elif rng.random() < 0.06:
            self.spots = [self.point() for _ in range(5)]
            return
        for _ in range(rng.choice([0, 0, 0, 1, 3]) * (not self.imagery)):
            ring = self.point() + self.noise.normal(0, self.size / 4, (4, 2))
            if rng.random() < 0.35:
                self.hatch(ring, self.pen(), self.unit * rng.uniform(0.35, 1.2), [rng.uniform(0, 3.2)])
            elif self.one_ink is None:
                self.fill(ring, colour(rng, 140, 245))
        self.lines(rng.randint(1, rng.choice([6, 12, 22])))
        self.buildings()
        if self.imagery:
            self.canvas = cv2.blur(self.canvas, (rng.choice([1, 3, 5]),) * 2)
        for _ in range(rng.choice([0, 0, 1, 1, 2, 3])):
            self.lines(rng.randint(1, 7))
        for _ in range(rng.choice([0, 0, 1, 3])):
            self.symbols()
