"""Data sets made of image files: folders and CSV files list them, and each is decoded once."""
