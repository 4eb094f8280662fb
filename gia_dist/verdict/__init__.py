"""From two profiles to one verdict: the budget, the confounders, the margin and the rules."""
