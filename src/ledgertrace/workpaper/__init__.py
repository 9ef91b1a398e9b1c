"""Results to HTML, Excel and JSON. From the top down:

- `folder` writes the files of an output folder together, and keeps what reviewers have entered in them.
- `page` and `excel` lay out `workpaper.html` and `workpaper.xlsx`. `headline` and `frames` serve a terminal
  and a notebook.
- `content` is all that the files say, and `report` is the same as `findings.json`.
- `parts` describes each finding, reconciliation and list once, in `tables` and `words`.
"""
