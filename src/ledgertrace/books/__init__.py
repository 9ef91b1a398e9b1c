"""Files to typed tables: formats, account classes, completeness checks and the engagement file."""
