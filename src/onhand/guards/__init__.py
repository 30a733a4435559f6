"""Checks that keep a small model's calls and answers right. `guard.py` has their interface, and `loop.py` runs them."""

from onhand.guards.loop import guarded_reply, prepared
from onhand.guards.registry import chosen_guards

__all__ = ["chosen_guards", "guarded_reply", "prepared"]
