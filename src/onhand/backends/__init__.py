"""Evaluate batches of tokens. Only these packages import a native runtime."""
