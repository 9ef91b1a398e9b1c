"""The output folder: its files, its settings, and how they change together. Start at `writing.py`."""
