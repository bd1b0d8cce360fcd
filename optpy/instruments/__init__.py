"""The instruments that come with the toolkit. Each uses only the public `Instrument` interface."""
