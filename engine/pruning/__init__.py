"""Pruners. Each adds its cuts to the tree as steps, which `planning` hands out one at a time."""
