"""File formats and frames, each cut into pieces that one task can read."""
