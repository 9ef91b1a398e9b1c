"""A regular package, so that one of the same name, which a benchmark peer installs, cannot hide it."""
