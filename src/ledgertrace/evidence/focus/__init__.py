"""Whom to look at first: the parties, users and accounts that are least like their peers or their own past."""
