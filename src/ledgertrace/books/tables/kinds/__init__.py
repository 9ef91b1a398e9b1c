"""Sifted rows to the records of each kind of book. Each module's `build` sets the columns of its schema."""
