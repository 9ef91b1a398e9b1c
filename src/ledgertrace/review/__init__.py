"""The review record: dispositions, notes and sign-offs, with who made them, when, and on which results."""
