"""Tables that are defined once, and can be laid out for a page or for a spreadsheet."""
