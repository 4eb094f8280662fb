"""Outcome columns: what a run logs beside the win, how each column is taken, and its tests."""
