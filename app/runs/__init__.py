"""A model's stored history, with an owner, and the views of it that requests name."""
