"""Many trees on one table."""
