"""Finding each attribute's best split at a batch of nodes, and choosing among them."""
