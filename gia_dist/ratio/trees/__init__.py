"""Extremely randomised trees on features that are binned to one byte each."""
