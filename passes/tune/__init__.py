"""`graph-tune`: fits a graph to a CPU, with layouts, packed weights, Winograd and fusion."""

# The high-level nodes that `graph-tune` does better whole than lowered.
KEEP: tuple[str, ...] = ("attention", "gelu", "layer_norm", "softmax")
