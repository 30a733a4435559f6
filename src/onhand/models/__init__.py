"""Messages and tool definitions in, events out."""
