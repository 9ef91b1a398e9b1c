"""Unify: all of a client's books become one table of movements for each company and currency."""
