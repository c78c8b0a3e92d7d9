"""Variants of an exercise as a file: questions for Moodle, or papers to print. Nothing here knows of topics."""
