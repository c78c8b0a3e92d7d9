"""Pruning. cuts.py says what a method is, methods.py lists them, and plan.py runs them."""
