"""`python -m ledgertrace`, for where the command is not on the path."""

import sys

from ledgertrace.cli import main

if __name__ == "__main__":
    sys.exit(main())
