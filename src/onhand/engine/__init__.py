"""Runs a model on tokens. Knows nothing of tools or messages."""
