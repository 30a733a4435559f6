"""The dialogues that the taught model learns from, and the command that makes its adapter."""
