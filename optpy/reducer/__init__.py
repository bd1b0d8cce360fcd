"""Shrinks IR of any dialect for as long as it stays interesting."""
