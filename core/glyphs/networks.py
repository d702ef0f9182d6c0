"""Load the shipped ONNX networks."""

from functools import cache
from pathlib import Path

import onnxruntime

from ..errors import InstallError

MODELS = Path(__file__).parents[2] / "models"
FORMAT_VERSION = "1"


@cache
def network(name: str) -> onnxruntime.InferenceSession:
    """Return a network that runs on the calling thread alone: callers spread batches over threads."""
    path, options = MODELS / f"{name}.onnx", onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    if not path.is_file():
        raise InstallError(f"The model {path.name} is missing from {MODELS}. Install Cartoglyph again.")
    session = onnxruntime.InferenceSession(path.read_bytes(), options, providers=["CPUExecutionProvider"])
    if session.get_modelmeta().custom_metadata_map.get("format_version") != FORMAT_VERSION:
        raise InstallError(f"The model {path.name} belongs to another version. Install Cartoglyph again.")
    return session
