"""Cartoglyph turns a printed map of building numbers into a point layer.

This is both the QGIS plugin and the Python package. Importing it loads nothing heavy.
"""

import os
from typing import TYPE_CHECKING, Any

from .core.errors import CartoglyphError

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

__all__ = ["CartoglyphError", "extract_addresses"]


def extract_addresses(
    path: str | os.PathLike[str],
    *,
    output: str | os.PathLike[str] | None = None,
    output_labels: str | os.PathLike[str] | None = None,
    output_raster: str | os.PathLike[str] | None = None,
    report: str | os.PathLike[str] | None = None,
    **options: Any,
) -> "GeoDataFrame":
    """Return the building numbers of a PDF, PNG, JPEG or TIFF sheet as points, and write any files asked for.

    The options are the Processing parameters in lower case: `pages`, `gcps`, `gcp_dpi`, `gcp_crs`, `transform`,
    `reference`, `examples`, `ink`, `style`, `pattern`, `area`, `review_below` and `target_crs`. Messages go to the
    `cartoglyph` logger. Bad input raises CartoglyphError, with the cause and the remedy.

        points = cartoglyph.extract_addresses("town.png", gcps="town.points", examples="12,14a")
    """
    from .core.jobs import Outputs, extract
    from .core.options import Options
    from .core.progress import Progress

    outputs = Outputs(output=output, output_labels=output_labels, output_raster=output_raster, report=report)
    return extract(path, Options(**options), outputs, Progress())[0]


def classFactory(iface: Any) -> Any:
    from .plugin.plugin import CartoglyphPlugin

    return CartoglyphPlugin(iface)
