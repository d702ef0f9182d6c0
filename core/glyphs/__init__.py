"""Find glyphs, as PDF text, as curves or in pixels, and classify them."""
