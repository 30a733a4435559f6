"""The tools that come with onhand, one to a file."""
