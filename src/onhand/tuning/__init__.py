"""Teach a model from examples. Only `network` and `trainer` import PyTorch."""
