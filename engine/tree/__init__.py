"""The tree: its log, its nodes and the routing of rows. Nothing else knows how records are laid out."""
