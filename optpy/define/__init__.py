"""Declaring dialects: ops, types and attributes as small classes."""
