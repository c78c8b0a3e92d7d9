"""Growing a tree: searching for splits and dividing the rows."""
