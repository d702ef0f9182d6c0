"""The class that QGIS loads."""

from typing import Any

from qgis.core import Qgis, QgsApplication

from ..processing.packages import install_advice
from ..processing.provider import Provider


class CartoglyphPlugin:
    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.provider: Provider | None = None

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = Provider()
            QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()
        if advice := install_advice():
            details, level = advice.replace("\n", "<br>"), Qgis.MessageLevel.Warning
            self.iface.messageBar().pushMessage("Cartoglyph", "Some Python packages are missing.", details, level, 0)

    def unload(self) -> None:
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
            self.provider = None
