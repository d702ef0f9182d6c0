import pytest


@pytest.fixture(scope="session")
def qgis():
    """Start real QGIS with the plugin loaded as QGIS loads it, and return `processing`."""
    import qgis.utils
    from qgis.core import QgsApplication

    application = QgsApplication([], True)
    application.initQgis()
    import processing

    qgis.utils.updateAvailablePlugins()
    assert qgis.utils.loadPlugin("cartoglyph")
    assert qgis.utils.startProcessingPlugin("cartoglyph")
    processing.application = application
    return processing
