"""The command line: `cartoglyph extract SHEET -o OUT`."""

import argparse
import logging
import sys

from . import CartoglyphError, extract_addresses
from .core.choices import DRIVERS, TRANSFORMS


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="cartoglyph", description="Turn printed maps into address data.")
    command = top.add_subparsers(required=True, metavar="COMMAND").add_parser(
        "extract", help="make a point layer of a sheet's building numbers", argument_default=argparse.SUPPRESS
    )
    add = command.add_argument
    add("path", metavar="SHEET", help="a PDF, PNG, JPEG or TIFF file")
    add("-o", "--output", required=True, metavar="FILE", help=f"the point layer: {', '.join(DRIVERS)}")
    add("--report", metavar="FILE", help="an HTML report")
    add("--output-labels", metavar="FILE", help="a layer of every label, with its style")
    add("--output-raster", metavar="FILE", help="the main map as a GeoTIFF")
    add("--pages", help="such as 1,3-5; default all")
    add("--gcps", metavar="FILE", help="control points; default SHEET.points")
    add("--gcp-dpi", type=float, metavar="DPI", help="for a PDF, the resolution of the pixel coordinates in --gcps")
    add("--gcp-crs", metavar="CRS", help="for control points or a world file that name no CRS")
    add("--reference", metavar="FILE", help="building footprints or an OpenStreetMap extract, to place the sheet by")
    add("--transform", choices=TRANSFORMS, help="how control points are fitted; default auto")
    add("--target-crs", metavar="CRS", help="default that of the sheet's georeferencing")
    add("--examples", metavar="NUMBERS", help="a few wanted numbers as printed, such as 12,104,22a")
    add("--ink", metavar="COLOUR", help="the colour of the wanted numbers, such as red")
    add("--style", metavar="ID", help="a label style from the log")
    add("--pattern", metavar="REGEX", help="what a whole number must match")
    add("--area", metavar="FILE", help="polygons: keep only the numbers inside them")
    add("--review-below", type=float, metavar="CONFIDENCE", help="flag numbers less sure than this; default 0.7")
    return top


def main(arguments: list[str] | None = None) -> None:
    options = vars(parser().parse_args(arguments))
    logging.basicConfig(format="%(message)s")
    logging.getLogger("cartoglyph").setLevel(logging.INFO)
    try:
        extract_addresses(**options)
    except CartoglyphError as error:
        sys.exit(f"cartoglyph: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
