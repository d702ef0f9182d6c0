"""Place a map frame by matching its outlines to a reference, or check the place that it was given."""

from dataclasses import dataclass, replace

import numpy as np
import shapely
from scipy.spatial import KDTree

from ..boxes import Array, neighbours
from ..outlines.alignment import Fit, align, fit_matrix, turn_and_scale, verify
from ..outlines.shapes import Shapes, plane
from ..progress import Progress
from ..sheets.page import Page
from ..sheets.regions import find_regions
from .placement import Frame, own_area
from .projection import page_to_crs, reproject
from .reference import Reference
from .transform import MATCHED, Transform, fit

EQUALLY_GOOD, AGREEING_M, MOST_FRAMES = 0.75, 4.0, 12


@dataclass
class Outcome:
    """A frame's transform by its outlines, or why there is none."""

    transform: Transform | None = None
    problem: str = ""
    evidence: str = ""
    ambiguous: bool = False
    foreign: shapely.Polygon | None = None
    """A part of the frame that fits another place."""


def within(regions: list[Shapes], outline: shapely.Geometry) -> list[Shapes]:
    """Return the shapes that lie in a frame, clear of its border, which cuts some of them."""
    border = outline.boundary
    inside = [found.take(shapely.contains_xy(outline, found.centre.real, -found.centre.imag)) for found in regions]
    clear = [shapely.distance(border, shapely.points(plane(s.centre.conj()))) > 1.3 * np.sqrt(s.spread) for s in inside]
    return [found.take(keep) for found, keep in zip(inside, clear, strict=True)]


def simplest_kind(page: Array, world: Array) -> str:
    """Return the kind with the fewest parameters, unless another fits better than its extra ones explain."""
    sizes = {"helmert": 4, "affine": 6, "projective": 8, "polynomial2": 12}
    costs = {}
    for kind in [kind for kind, size in sizes.items() if len(page) >= 5 * size or kind == "helmert"]:
        try:
            misses = ((fit(kind, page, world)(page) - world) ** 2).sum(1)
        except np.linalg.LinAlgError:
            continue
        # Errors under a decimetre matter to nobody, however many points agree on them.
        costs[kind] = min(len(page), 500) * np.log(misses.mean() + 0.1) + 6 * sizes[kind]
    return min(costs, key=lambda kind: costs[kind])


def finish(best: Fit, sets: list[Shapes], reference: Reference) -> Transform:
    """Fit to every shape that has a counterpart, of any set."""
    drawn, atlas = sets[0], reference.atlas
    for other in sets[1:]:
        drawn = drawn.join(other)
    drawn = drawn.take(np.unique(drawn.centre, return_index=True)[1])
    page, places = plane(drawn.centre.conj()), best(drawn.centre)
    for _ in range(3):
        found = atlas.counterparts(places, drawn, best.factor)
        pairs = page[found >= 0], plane(atlas.shapes.centre[found[found >= 0]])
        places = fit(kind := simplest_kind(*pairs), *pairs)(page) @ [1, 1j]
    world = reproject(pairs[1], reference.metric, crs := reference.crs_at(pairs[1]))[0]
    unit = crs.axis_info[0].unit_conversion_factor
    # Another projection may be no similarity of this one.
    kind = kind if crs == reference.metric else simplest_kind(pairs[0], world * unit)
    return Transform(kind, pairs[0], world, crs, MATCHED)


def foreign_part(best: Fit, drawn: Shapes, reference: Reference, progress: Progress) -> shapely.Polygon | None:
    """Return the area, if any, whose shapes fit elsewhere: an inset whose border was not noticed."""
    hit = reference.atlas.counterparts(best(drawn.centre), drawn, best.factor) >= 0
    near = drawn.tree.query(plane(drawn.centre), min(10, len(drawn)))[1]
    unmatched = (hit[near].sum(1) <= 1) & ~hit
    for other in align(drawn.take(unmatched), reference.atlas, progress)[:1]:
        theirs = (reference.atlas.counterparts(other(drawn.centre), drawn, other.factor) >= 0) & ~hit
        if np.median(abs(other(drawn.centre[theirs]) - best(drawn.centre[theirs]))) > AGREEING_M:
            sites = shapely.multipoints(plane(drawn.centre[hit | theirs].conj()))
            cells = shapely.get_parts(shapely.voronoi_polygons(sites))
            own = shapely.STRtree(cells).query(shapely.points(plane(drawn.centre[theirs].conj())), "within")[1]
            return shapely.Polygon(max(shapely.get_parts(shapely.union_all(cells[own])), key=shapely.area).exterior)
    return None


def nearby_shift(drawn: Shapes, places: Array, reference: Reference) -> float | None:
    """Return the one shift, within 100 m, that lays far more shapes on their like than any other, if there is one."""
    shapes, factor = reference.atlas.shapes, turn_and_scale(fit_matrix(drawn.centre, places))
    own, other = neighbours(plane(places), 100, plane(shapes.centre), most=60)
    alike = abs(np.log(shapes.area[other] / drawn.area[own] / abs(factor) ** 2)) < 0.25
    alike &= abs(shapes.elongation[other] - drawn.elongation[own] * (factor / abs(factor)) ** 2) < 0.2
    if alike.sum() < 10:
        return None
    shifts = plane(shapes.centre[other] - places[own])[alike]
    votes = KDTree(shifts).query_ball_point(shifts, 2, return_length=True)
    rival = votes[np.hypot(*(shifts - shifts[votes.argmax()]).T) > 5].max(initial=0)
    return float(np.hypot(*shifts[votes.argmax()])) if votes.max() >= max(10, 2.5 * rival) else None


def match(sets: list[Shapes], reference: Reference, progress: Progress) -> Outcome:
    """Search the whole reference, with one set of the frame's shapes after another."""
    for drawn in sets:
        if fits := align(drawn, reference.atlas, progress):
            best, *others = fits
            if others and others[0].hits / others[0].tested > EQUALLY_GOOD * best.hits / best.tested:
                apart = np.median(abs(best(drawn.centre) - others[0](drawn.centre)))
                return Outcome(
                    problem=f"it fits two places in REFERENCE about equally well, {apart:.0f} m apart", ambiguous=True
                )
            evidence = f"{best.hits} of {best.tested} outlines kept out of the fit match"
            evidence += f", where {best.chance:.1f} would by chance"
            return Outcome(
                finish(best, sets, reference), evidence=evidence, foreign=foreign_part(best, drawn, reference, progress)
            )
    if max(map(len, sets), default=0) < 30:
        return Outcome(problem="it shows too few building outlines to match")
    return Outcome(problem="its outlines match no place in REFERENCE")


def disagreement(given: Transform, sets: list[Shapes], reference: Reference, progress: Progress) -> tuple[str, str]:
    """Return a reason to flag a frame whose given place the reference contradicts, and else any remark on it."""

    def metric(transform: Transform, page: Array) -> Array:
        return np.asarray(page_to_crs(page, transform, reference.metric) @ [1, 1j])

    outcome = match(sets, reference, progress)
    wrong = "its georeferencing is {:,.0f} m from where its outlines match REFERENCE"
    if found := outcome.transform:
        offset = float(np.quantile(abs(metric(given, found.page) - metric(found, found.page)), 0.9))
        return wrong.format(offset) if offset > AGREEING_M else "", ""
    placed = [(drawn, metric(given, plane(drawn.centre.conj()))) for drawn in sets if len(drawn) >= 3]
    for drawn, places in placed:
        if (shift := nearby_shift(drawn, places, reference)) is not None:
            return wrong.format(shift) if shift > AGREEING_M else "", ""
    if any(verify(fit_matrix(drawn.centre, places), drawn, reference.atlas).convincing for drawn, places in placed):
        return "", ""
    if outcome.ambiguous:
        return "its outlines match REFERENCE, but not where its georeferencing puts them", ""
    if placed and all(reference.atlas.shapes.tree.query(plane(places))[0].min() > 200 for _, places in placed):
        return "its georeferencing puts it where REFERENCE has nothing", ""
    return "", f"its georeferencing could not be checked, for {outcome.problem}"


def few_points(transform: Transform, count: int = 16) -> Transform:
    """Return a transform through a few of the matched outlines, far apart, that a person can refine."""
    chosen = [int(np.argmin(transform.page.sum(1)))]
    distance = np.full(len(transform.page), np.inf)
    while len(chosen) < min(count, len(distance)):
        distance = np.minimum(distance, np.hypot(*(transform.page - transform.page[chosen[-1]]).T))
        chosen.append(int(distance.argmax()))
    return replace(transform, page=transform.page[chosen], world=transform.to_world(transform.page[chosen]))


def place_by_reference(
    page: Page, frames: list[Frame], numbers: Array, reference: Reference, progress: Progress
) -> None:
    """Place each frame that has no transform, and check each that has. `numbers` (n, 5) are the commonest labels."""
    regions = find_regions(page, numbers)
    for index, frame in enumerate(frames):  # The list may grow, by an inset that the matching reveals.
        sets, name = within(regions, own_area(frame, frames)), f"Page {page.number}, frame {index}"
        if frame.transform:
            doubt, frame.note = disagreement(frame.transform, sets, reference, progress)
            frame.doubt = doubt or frame.doubt
            frame.unchecked = bool(frame.note)
            if doubt or frame.note:
                progress.warn(f"{name}: {doubt or frame.note}." + " Every row of it is flagged." * bool(doubt))
        else:
            outcome = match(sets, reference, progress)
            frame.transform, frame.note = outcome.transform, outcome.problem or outcome.evidence
            if outcome.foreign and len(frames) < MOST_FRAMES:
                part = max(shapely.get_parts(outcome.foreign.intersection(frame.outline)), key=shapely.area)
                frame.doubt = "an inset with no clear border was found, so this may belong to the other map"
                frames.append(Frame(part, doubt=frame.doubt))
                progress.warn(f"{name}: part of it fits another place. Every row is flagged, for the border is unsure.")
            progress.info(f"{name} is {'placed' if frame.transform else 'not placed'}: {frame.note}.")
        progress.reach(1 - 0.5 ** (index + 1))
