"""IR as a tree of plain Python objects, read from and written as MLIR's generic text."""
