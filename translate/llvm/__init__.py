"""What LLVM makes of a module: its IR, its passes, assembly and bundles."""
