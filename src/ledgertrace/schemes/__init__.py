"""One folder for each scheme: a book in, leads out.

The interface:      `scheme`, with `pattern` and `method` for sequence evidence, and the list in `registry`.
Running them:       `cases` shares out the error rate, `merging` makes findings, and `results` holds them.
Views of a book:    `ledger`, over `postings` and `series`.
Tools for tracing:  `links` pairs events by amount and date, `paths` follows them, and `codes` numbers names.
Words:              `wording` and `standards`.
"""
