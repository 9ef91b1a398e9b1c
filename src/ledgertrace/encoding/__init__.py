"""Books to sequences of states, in which every step keeps its source record."""
