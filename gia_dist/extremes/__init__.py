"""Anomaly detection by multivariate extreme value theory, after Clémençon (2017)."""
