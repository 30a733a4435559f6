"""The loop and its limits."""

from onhand.agent.facade import Agent

__all__ = ["Agent"]
