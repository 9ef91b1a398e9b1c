"""The process around the command line, for `ledgertrace` and `python -m ledgertrace`."""

import gc
import os
import sys

from ledgertrace.allocators import reuse_memory

# Imports make millions of objects that live to the end. Sweeping them again and again, and once more at
# exit, would take a fifth of a small scan.
_OBJECTS_BETWEEN_SWEEPS = 1_000_000


def run() -> None:
    """Run one command, and exit with its code."""
    gc.set_threshold(_OBJECTS_BETWEEN_SWEEPS)
    # The models keep linear algebra on one thread, and a pool that is never used still spins as it starts.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    reuse_memory()
    try:
        from ledgertrace.cli import main
    except KeyboardInterrupt:
        sys.exit(130)
    code = main()
    gc.freeze()
    sys.exit(code)


if __name__ == "__main__":
    run()
