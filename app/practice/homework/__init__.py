"""Assignments: an exercise of their own for each student, handed in once, and marked."""
