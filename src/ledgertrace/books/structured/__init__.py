"""Formats with a syntax of their own. Each is one module with a `SIGNATURE` and a `read` function."""

from ledgertrace.books.structured import bai2, camt, iif, mt940, ofx, qif, saft, sie, xaf

FORMATS = (saft, xaf, camt, ofx, sie, iif, qif, mt940, bai2)
