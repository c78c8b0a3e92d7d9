"""Bundled and uploaded tables: reading, previewing and keeping them."""
