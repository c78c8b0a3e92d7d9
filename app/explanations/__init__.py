"""The engine's numbers and codes in plain words."""
