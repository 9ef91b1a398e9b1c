"""The four worked examples of the published method, regenerated from their seeds."""

from ledgertrace.textbook.page import write_examples

__all__ = ["write_examples"]
