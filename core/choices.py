"""Choices and defaults that the interfaces show. This imports nothing, so that QGIS can list them at start-up."""

TRANSFORMS = ("auto", "helmert", "affine", "polynomial2", "polynomial3", "projective", "spline")
DEFAULT_REVIEW_BELOW = 0.7
