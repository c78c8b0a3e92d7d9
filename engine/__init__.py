"""The induction engine: arrays in, decisions out. It knows nothing of the web, files or wording."""
