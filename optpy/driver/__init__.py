"""What the commands are made of: flags, the run under the supervisor, and `opt-py` itself."""
