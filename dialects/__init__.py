"""The graph and low dialects."""
