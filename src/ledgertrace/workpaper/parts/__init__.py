"""Each part of a workpaper, described once for the page, the workbook and the app."""
