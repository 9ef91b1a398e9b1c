"""Score a plain scan on the simulated businesses."""

from benchmarks.businesses.score import main

if __name__ == "__main__":
    main()
