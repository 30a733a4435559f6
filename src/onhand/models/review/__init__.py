"""What makes a small model's calls right more often. Its numbers are fitted to one model (docs/accuracy.md)."""
