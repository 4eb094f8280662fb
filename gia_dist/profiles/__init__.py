"""A run reduced, by itself and in one pass, to what a verdict needs of it."""
