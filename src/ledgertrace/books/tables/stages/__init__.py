"""Steps that several kinds of book share. Each takes `Rows` and gives new ones, or refuses the file."""
