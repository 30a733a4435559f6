"""From a function to a tool, and from a call to its result."""
