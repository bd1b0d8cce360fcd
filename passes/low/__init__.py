"""The low-level passes: fewer copies, shared buffers, and one arena."""

from collections.abc import Sequence

from optpy.pass_types import NamedPipeline
from optpy.passes.low import dead_stores, lifetimes, plan, sharing, views  # noqa: F401  (passes)


class LowOptimize(NamedPipeline, name="low-optimize"):
    """Shares buffers, and packs the activations into an arena."""

    def passes(self) -> Sequence[str]:
        steps = [
            # A dead reader would keep a buffer from being shared.
            "low-remove-dead-stores",
            # A view needs its source to stay unchanged, which is so until buffers are shared.
            "low-copies-to-views",
            "low-share-buffers",
            # The planner goes by alloc and dealloc.
            "low-tighten-lifetimes",
            "low-plan-memory",
        ]
        return [f"func.func({', '.join(steps)})"]
