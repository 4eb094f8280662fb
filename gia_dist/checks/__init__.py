"""Direct statistical checks: one file for each kind of evidence, and the verdict that they give."""
