"""What the user has chosen, kept in SQLite."""
