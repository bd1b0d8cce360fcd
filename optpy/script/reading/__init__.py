"""From the text of a script to MLIR's generic form."""
