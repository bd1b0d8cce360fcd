"""The compiler: passes and the pipelines that order them."""
