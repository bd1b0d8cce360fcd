"""Runs modules: the interpreter, the JIT and its threads."""
