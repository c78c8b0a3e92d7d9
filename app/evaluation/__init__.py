"""How good a model is: confusion, importance, regions, rows and the studies."""
