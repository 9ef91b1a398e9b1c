"""Files to typed tables. Start at `population.load`.

What is read into:  `book`, `money` and `source`.
Reading:            `read` hands each file to `tables` or `structured`; `frames` takes data frames.
Checking:           `totals`, `completeness` and `classes`; `inspection` shows the outcome.
Settings:           `engagement` and `file_settings` define them, `engagement_file` stores them, `settings`
                    applies options, and `decisions` records the guesses.
"""
