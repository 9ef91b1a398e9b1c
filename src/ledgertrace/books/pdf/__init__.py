"""Bank and card statements as PDFs with a text layer, read with no template for any bank.

`lines` gives the words, `cells` finds dates and amounts, `listing` finds rows and stated figures, `parts`
tells statements apart, and `proof` accepts only a reading that reproduces the stated figures.
"""

from ledgertrace.books.pdf.reading import SIGNATURE, read

__all__ = ["SIGNATURE", "read"]
