"""The shipped weights and the scripts that train them."""
