"""What the jobs return. Light to import."""
