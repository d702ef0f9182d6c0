"""The `cartoglyph` provider."""

from pathlib import Path

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from .detect_glyphs import DetectGlyphs
from .extract_addresses import ExtractAddresses
from .georeference import Georeference


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "cartoglyph"

    def name(self) -> str:
        return "Cartoglyph"

    def icon(self) -> QIcon:
        return QIcon(str(Path(__file__).parents[1] / "plugin/icon.svg"))

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif", "tiff"]

    def loadAlgorithms(self) -> None:
        for algorithm in (ExtractAddresses, Georeference, DetectGlyphs):
            self.addAlgorithm(algorithm())
