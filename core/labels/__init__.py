"""Glyphs become labels, labels become styles, and one style becomes numbers."""
