"""Files to typed tables. Start at `population.load`.

What is read into:  `book`, `money` and `source`.
Reading:            `read` hands each file to `tables`, or through `syntaxes` to `structured` or `pdf`.
                    `frames` takes data frames, and `descriptions` finds the names in a bank's wording.
Checking:           `totals`, `completeness` and `classes`; `inspection` shows the outcome.
Settings:           `engagement` and `file_settings` define them, `engagement_file` stores them, `settings`
                    applies options, and `decisions` records the guesses.
"""
