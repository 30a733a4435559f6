"""Find documents and tools by their words and their meaning together."""
