"""Judgements whose numbers `python -m benchmarks.fitting` fits. See docs/guards.md."""
