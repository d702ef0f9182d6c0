"""What needs the QGIS window: the plugin class and the layer styles."""
