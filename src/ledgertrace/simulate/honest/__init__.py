"""Honest books, with the ordinary business that most resembles each scheme."""
