"""The engine. Nothing here imports qgis, Qt or osgeo.

Page coordinates start at the top left corner of the page as displayed, with y down: points for a PDF, pixels
for an image, where the first pixel's centre is (0.5, 0.5). World coordinates are always `x, y`, easting first.
"""
