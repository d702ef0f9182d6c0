"""Describe shapes, and find where a set of them lies among others, whatever its turn and scale."""
