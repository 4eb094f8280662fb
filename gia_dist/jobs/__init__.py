"""Each job wires stages into one result."""
