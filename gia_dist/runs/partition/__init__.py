"""From pieces of rows to blocks of whole units, in one pass wherever sessions lie in order."""
