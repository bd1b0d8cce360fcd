"""Pictures of IR, drawn by Graphviz."""
