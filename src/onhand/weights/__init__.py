"""Find, download and import models."""

from onhand.weights.library import DEFAULT_MODEL, find_installed, installed, locate, remove
from onhand.weights.shelf import Installed

__all__ = ["DEFAULT_MODEL", "Installed", "find_installed", "installed", "locate", "remove"]
