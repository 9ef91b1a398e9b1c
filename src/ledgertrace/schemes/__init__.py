"""What each scheme matches, encodes and expects. `cases.examine` runs them all on a client's ledgers."""
