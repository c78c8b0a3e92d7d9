"""Lessons: guided paths over the workbench. Each is a TOML file here, as docs/practice.md describes."""
