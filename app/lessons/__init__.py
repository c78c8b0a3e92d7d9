"""Lessons: guided paths over the workbench. Each is a TOML file here, as docs/lessons.md describes."""
