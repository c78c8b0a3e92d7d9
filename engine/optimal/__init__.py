"""The binary tree with the fewest training errors within a depth. docs/optimal.md describes the search."""
