"""Which column plays which role, judged from a table's headers and a sample of its cells."""
