"""A run of passes, read back from its dumps: as a page for a browser, and for a terminal."""
