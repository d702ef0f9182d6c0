"""Read a sheet: its labels, their styles, its frames, and which labels are the building numbers."""

from dataclasses import dataclass, field
from itertools import product

import numpy as np

from .boxes import Array
from .errors import OptionError, PlacementError
from .georef.automatic import place_by_reference
from .georef.placement import Evidence, Frame, gather, place, refusal
from .georef.projection import reproject
from .georef.reference import Reference
from .glyphs.pixels import Scan
from .label import Label, boxes_of, is_number
from .labels.behaviour import judge, scale_bars
from .labels.choice import Choice, choose
from .labels.numbers import numbers_of
from .labels.routes import read_page, read_remainder
from .labels.second_look import look_again
from .labels.styles import Style, find_styles
from .options import Options
from .progress import Progress
from .sheets.frames import find_frames, frame_of
from .sheets.page import Page
from .sheets.pdf import PdfPage


@dataclass
class Survey:
    """All that was found on one page. `numbers` are the labels that become rows."""

    page: Page
    labels: list[Label]
    styles: list[Style]
    frames: list[Frame]
    choice: Choice = field(default_factory=lambda: Choice([], ""))
    numbers: list[Label] = field(default_factory=list)


def widest_spread(styles: list[Style], page: Page) -> Array:
    """Return the boxes (n, 5) of the numbers of the style that covers most of the page, as a map's do."""
    places = [
        boxes_of([label for label in style.labels if is_number(label.text) and label.legibility > 0.7])
        for style in styles
    ]
    return max(
        places, key=lambda box: len(set(map(tuple, box[:, :2] // (max(page.size) / 30)))), default=np.empty((0, 5))
    )


def assign_frames(labels: list[Label], frames: list[Frame]) -> None:
    inside = frame_of(boxes_of(labels)[:, :2], [frame.outline for frame in frames])
    for label, index in zip(labels, inside.tolist(), strict=True):
        label.frame = index if index >= 0 else None
        label.anchor = "{:.1f} {:.1f} {:.0f}".format(*label.box[:3])
    for label in scale_bars(labels):
        label.frame = None


def arrange(page: Page, labels: list[Label], evidence: Evidence, options: Options, progress: Progress) -> Survey:
    """Sort labels into styles and frames, and judge each style."""
    styles = find_styles(labels)
    frames = place(page, find_frames(page, widest_spread(styles, page)[:, :2]), evidence, options.transform, progress)
    assign_frames(labels, frames)
    for style in styles:
        judge(style, page.overview(), options.regex)
    return Survey(page, labels, styles, frames)


def refine(survey: Survey, scans: list[Scan], progress: Progress) -> None:
    """Take a second look at each chosen style that was read from pixels."""
    for style, scan in product(survey.choice.styles, scans):
        old, new = look_again(style, survey.styles, scan, progress)
        gone = set(old)
        for other in survey.styles:
            other.labels = [label for label in other.labels if label not in gone] + new * (other is style)
        survey.styles = [other for other in survey.styles if other.labels]
        survey.labels = [label for other in survey.styles for label in other.labels]
        assign_frames(survey.labels, survey.frames)


def apply_reference(survey: Survey, reference: Reference, progress: Progress) -> None:
    """Place or check each frame by its outlines, and name each number's building."""
    page = survey.page
    if isinstance(page, PdfPage):
        page.reload()
    place_by_reference(page, survey.frames, widest_spread(survey.styles, page), reference, progress)
    for index, frame in enumerate(survey.frames):
        labels = [label for label in survey.numbers if label.frame == index]
        if labels and (transform := frame.transform) and not frame.doubt:
            places = reproject(transform.to_world(boxes_of(labels)[:, :2]), transform.crs, reference.metric)[0]
            for label, building in zip(labels, reference.ids_at(places), strict=True):
                label.building = building


def require_place(surveys: list[Survey]) -> None:
    """Refuse a sheet none of whose frames could be placed."""
    if not any(frame.transform for survey in surveys for frame in survey.frames):
        raise PlacementError(
            f"{surveys[0].page.path.name} could not be placed: {surveys[0].frames[0].note or 'no map on it has georeferencing'}. "
            "Give a REFERENCE that has this town's footprints, all over the sheet and only once, or control points as GCPS."
        )


def log_styles(survey: Survey, progress: Progress) -> None:
    page = survey.page
    progress.info(f"{page.path.name}, page {page.number}: {len(survey.labels)} labels in {len(survey.styles)} styles")
    for style in survey.styles:
        mark = "*" if style in survey.choice.styles else " "
        looks = f"{style.colour} {style.font}".strip()
        progress.info(f" {mark} {style.id}: {len(style.labels)} labels, {looks}: {', '.join(style.samples())}")
    if survey.choice.styles:
        progress.info(f"Took {' and '.join(style.id for style in survey.choice.styles)}: {survey.choice.why}.")


def try_choice(survey: Survey, options: Options) -> OptionError | None:
    try:
        survey.choice = choose(survey.styles, options)
    except OptionError as error:
        return error
    return None


def survey_page(
    page: Page, evidence: Evidence, options: Options, progress: Progress
) -> tuple[Survey, OptionError | None]:
    """Read a page, and return too why the hints fit nothing on it, if they don't."""
    found = read_page(page, progress.part(0, 0.7))
    survey = arrange(page, found.labels, evidence, options, progress)
    error = try_choice(survey, options)
    if not found.complete and (error or not survey.choice.settled):
        progress.info("No building numbers are among the text and curves; reading the page as a picture.")
        read_remainder(page, found, progress.part(0.7, 0.85))
        survey = arrange(page, found.labels, evidence, options, progress)
        error = try_choice(survey, options)
    refine(survey, found.scans, progress.part(0.85, 0.93))
    log_styles(survey, progress)
    choice = survey.choice
    if choice.doubt or choice.advice:
        progress.warn((f"Every row is flagged: {choice.doubt}. " * bool(choice.doubt) + choice.advice).strip())
    survey.numbers = numbers_of(choice, survey.labels, options.regex, progress)
    if options.footprints:
        apply_reference(survey, options.footprints, progress.part(0.93, 1))
    page.close()
    progress.reach(1)
    return survey, error


def survey_pages(pages: list[Page], options: Options, progress: Progress, placed: bool = True) -> list[Survey]:
    """Read pages. If they must be `placed`, a sheet with no georeferencing is refused before any is read."""
    evidence = []
    for page in pages:
        evidence.append(gather(page, options, len(pages) == 1, progress))
        if len(pages) > 1:
            page.close()
    if placed and not options.footprints and not any(found.enough for found in evidence):
        raise refusal(pages[0], evidence[0])
    results = [
        survey_page(page, found, options, progress.part(index / len(pages), (index + 1) / len(pages)))
        for index, (page, found) in enumerate(zip(pages, evidence, strict=True))
    ]
    if placed:
        require_place([survey for survey, _ in results])
    errors = [error for _, error in results if error]
    if len(errors) == len(pages):
        raise errors[0]
    for survey, error in results:
        if error:
            progress.warn(f"Page {survey.page.number} gave no rows. {error}")
    return [survey for survey, _ in results]


def survey_frames(page: Page, options: Options, progress: Progress) -> Survey:
    """Place a page's frames. Its labels are read only to tell the maps from the margin."""
    evidence = gather(page, options, True, progress)
    if not evidence.enough and not options.footprints:
        raise refusal(page, evidence)
    survey = arrange(page, read_page(page, progress.part(0, 0.7)).labels, evidence, options, progress)
    if options.footprints:
        apply_reference(survey, options.footprints, progress.part(0.7, 1))
    require_place([survey])
    page.close()
    return survey
