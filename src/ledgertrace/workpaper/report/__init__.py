"""`findings.json`: its schema, and how a scan's results fill it."""
