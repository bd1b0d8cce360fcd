"""From a tree to the text of a script."""
