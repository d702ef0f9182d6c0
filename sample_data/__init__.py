"""A made-up town, and the scripts that draw it as map sheets."""
