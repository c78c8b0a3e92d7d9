"""Formulas as a student would write them, filled in with the engine's numbers."""
