"""Code generation: low instructions become loop kernels and an entry function, and then LLVM."""
