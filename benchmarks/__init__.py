"""Measure accuracy, time and memory. See docs/benchmarks.md."""
