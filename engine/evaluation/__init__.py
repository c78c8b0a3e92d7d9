"""Scores, and estimates of how a model will do on new rows."""
