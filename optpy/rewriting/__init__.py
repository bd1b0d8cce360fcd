"""Changing IR: rules, the drivers that apply them, and safe edits."""
