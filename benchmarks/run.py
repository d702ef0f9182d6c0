"""Print accuracy, time and peak memory for a folder of sheets, beside those of general OCR engines.

usage: python -m cartoglyph.benchmarks.run FOLDER [--forms ...] [--peer-command ...]

Each sub-folder has truth.geojson, sheet.json, and any of the forms, with raster.points or scan.points.
"""

import argparse
import json
import logging
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import geopandas as gpd

from .. import extract_addresses
from .scoring import score

FORMS = ["text.pdf", "outlined.pdf", "geo.pdf", "raster.png", "scan.jpg"]
PEERS = ["rapidocr", "tesseract"]
WARM_UP = Path(__file__).resolve().parents[1] / "sample_data/town_scan.jpg"


def options_for(sheet: Path) -> dict[str, Any]:
    """Return the options that a user would give: control points, and examples for a published sheet."""
    options = {"examples": json.loads((sheet.parent / "sheet.json").read_text(encoding="utf-8")).get("examples")}
    if sheet.name != "geo.pdf":
        options |= {"gcps": sheet.with_name("scan.points" if sheet.stem == "scan" else "raster.points"), "gcp_dpi": 300}
    return options


def measure(sheet: Path) -> tuple[gpd.GeoDataFrame, float, float]:
    """Read a sheet in a process that has read only the sample, and return its points, seconds and peak megabytes."""
    logging.disable(logging.WARNING)
    extract_addresses(WARM_UP)
    extract_addresses(WARM_UP.with_name("town.pdf"))
    start = time.perf_counter()
    points = extract_addresses(sheet, **options_for(sheet))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return points, time.perf_counter() - start, peak


def run_peer(command: str, peer: str, folder: Path, form: str) -> tuple[gpd.GeoDataFrame, float]:
    with tempfile.TemporaryDirectory() as scratch:
        target = Path(scratch) / "peer.gpkg"
        done = subprocess.run([*shlex.split(command), peer, folder, form, target], check=True, stdout=subprocess.PIPE)
        return gpd.read_file(target), json.loads(done.stdout.splitlines()[-1])["seconds"]


def main(options: argparse.Namespace) -> None:
    peers = options.peers if options.peer_command else []
    columns = ["sheet", "form", "numbers", "F1", "missed", "silent", "flagged", "seconds", "MB"]
    columns += [f"{peer} {what}" for peer in peers for what in ("missed", "time ÷ ours")]
    print("|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")
    for answers in sorted(options.folder.glob(f"{options.sheets}/truth.geojson")):
        truth, folder, theirs = gpd.read_file(answers), answers.parent, {}
        for sheet in [folder / form for form in options.forms if (folder / form).exists()]:
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                points, seconds, peak = fresh.submit(measure, sheet).result()
            ours = score(points, truth)
            row = [
                folder.name,
                sheet.name,
                ours.true,
                f"{ours.f1:.4f}",
                ours.missed,
                ours.silent,
                f"{ours.flagged:.1%}",
            ]
            row += [f"{seconds:.2f}", f"{peak:.0f}"]
            for peer in peers:
                # An engine can't open a PDF, so it gets the same sheet as a clean picture.
                key = (peer, "scan" if sheet.stem == "scan" else "raster")
                if key not in theirs:
                    theirs[key] = run_peer(options.peer_command, peer, folder, key[1])
                row += [score(theirs[key][0], truth).missed, f"{theirs[key][1] / seconds:.1f}"]
            print("|", " | ".join(map(str, row)), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sheets", default="*", help="a glob for the sub-folders")
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=FORMS)
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=PEERS)
    parser.add_argument(
        "--peer-command",
        help='a program that takes PEER FOLDER raster|scan OUT.gpkg, writes that layer and prints {"seconds": N}',
    )
    main(parser.parse_args())
