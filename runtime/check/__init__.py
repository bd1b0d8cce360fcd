"""`--check-each`: runs the program between passes, and names the pass that changed its results."""
