"""Tables, their columns, and the division of their rows."""
