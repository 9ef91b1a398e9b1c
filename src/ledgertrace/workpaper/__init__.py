"""Findings to HTML, Excel and JSON."""
