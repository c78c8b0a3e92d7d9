"""The main page: the tree, its toolbar and its settings, and stepping and pruning it."""
