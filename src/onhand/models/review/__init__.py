"""Whether a call is wanted, and how likely it is to be right. See docs/accuracy.md."""
