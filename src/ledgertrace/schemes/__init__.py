"""One module or folder for each scheme, behind the interface in `scheme.py`: a book in, leads out."""
