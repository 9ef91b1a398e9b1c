"""`workpaper.xlsx`: what each sheet holds, and how sheets are written."""
