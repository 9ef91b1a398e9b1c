"""Have the command reuse the memory that it frees. Fetching it afresh costs a large scan a tenth of its time.

Each thread otherwise has a pool of its own, and large blocks go straight back to the system.
"""

import ctypes
import os
import sys
from contextlib import suppress

# The parameters of glibc's `mallopt`.
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8
_KEPT_BYTES, _LARGEST_BLOCK = 200 * 2**20, 32 * 2**20


def reuse_memory() -> None:
    """Set the allocators of Polars and of NumPy. It must be called before Polars is imported."""
    pools = max((os.cpu_count() or 1) // 2, 1)
    os.environ.setdefault("_RJEM_MALLOC_CONF", f"narenas:{pools},oversize_threshold:0,dirty_decay_ms:2000")
    if sys.platform == "linux":
        with suppress(AttributeError):  # another C library
            set_option = ctypes.CDLL(None).mallopt
            set_option(_ARENA_MAX, pools)
            set_option(_TRIM_THRESHOLD, _KEPT_BYTES)
            set_option(_MMAP_THRESHOLD, _LARGEST_BLOCK)
