"""Sharing a run, presenting it, following it and voting on it."""
