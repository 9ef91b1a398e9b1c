"""Whom to look at first: the parties, users and accounts least like their peers or their own past."""
