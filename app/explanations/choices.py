from app.runs.choices import CHOICES, GROUPS, LABELS, PRUNING, Choice, summary

__all__ = ["CHOICES", "GROUPS", "LABELS", "PRUNING", "Choice", "summary"]
