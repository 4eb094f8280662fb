"""Tests and intervals on sums. Nothing here knows of games."""
