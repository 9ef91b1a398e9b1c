"""Nulls, episodes, p-values and multiple testing: how surprising a sequence is."""
