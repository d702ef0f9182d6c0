"""Place a page on the earth: embedded georeferencing, control points, and one transform type."""
