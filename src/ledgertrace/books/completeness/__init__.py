"""The proof that nothing is missing: checks within each file, and between files."""
