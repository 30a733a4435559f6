"""Find, download and import models."""

from onhand.weights.library import DEFAULT_MODEL, Installed, find_installed, installed, locate, remove

__all__ = ["DEFAULT_MODEL", "Installed", "find_installed", "installed", "locate", "remove"]
