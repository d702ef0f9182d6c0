"""Score a point layer against the true numbers of a sheet's main frame, or of its insets too."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import shapely

from ..core.boxes import Array

WITHIN_M = 6.0


@dataclass
class Score:
    """`right` has an entry for each row: whether it has a true number at its place.

    `error` is the 95th percentile of the right rows' distances from the truth, in metres.
    """

    true: int
    f1: float
    missed: int
    silent: int
    flagged: float
    error: float
    right: Array
    counted: Array


def score(points: gpd.GeoDataFrame, truth: gpd.GeoDataFrame, insets: bool = False) -> Score:
    """Match rows to true numbers with the same text, spaces aside, nearest first and one to one."""
    metric = truth.estimate_utm_crs()
    found, true = points.to_crs(metric).geometry.to_numpy(), truth.to_crs(metric).geometry.to_numpy()
    read, printed = (rows["number"].fillna("").astype(str).str.replace(" ", "").to_numpy() for rows in (points, truth))
    rows, answers = shapely.STRtree(true).query(found, "dwithin", WITHIN_M)
    main = truth["frame"].to_numpy() == 0 if "frame" in truth and not insets else np.ones(len(truth), bool)
    right, taken = np.zeros(len(points), bool), np.zeros(len(truth), bool)
    counted = ~shapely.is_missing(found) & (read != "")
    distances, errors = shapely.distance(found[rows], true[answers]), []
    for pair in np.argsort(distances):
        row, answer = rows[pair], answers[pair]
        if read[row] == printed[answer] and not right[row] and not taken[answer]:
            right[row] = taken[answer] = True
            counted[row] = main[answer]
            errors.append(distances[pair])
    flagged, hits = points["needs_review"].to_numpy(bool), int((taken & main).sum())
    shown = counted | (read == "")
    return Score(
        true=int(main.sum()),
        f1=2 * hits / (counted.sum() + main.sum()),
        missed=int(main.sum()) - hits,
        silent=int((counted & ~right & ~flagged).sum()),
        flagged=float((flagged & shown).sum() / max(shown.sum(), 1)),
        error=float(np.quantile(errors or [np.nan], 0.95)),
        right=right,
        counted=counted,
    )
