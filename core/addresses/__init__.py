"""The results: the point layer, the tables beside it, and the report."""
