"""The roles of columns, their units, and the checks that make cells into rows."""
