"""C source, and the header and weights that it has in common with a bundle."""
