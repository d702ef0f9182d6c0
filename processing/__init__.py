"""The Processing provider, and one thin file for each algorithm."""
