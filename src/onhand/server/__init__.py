"""The HTTP server: one file for each API dialect, over what they share."""
