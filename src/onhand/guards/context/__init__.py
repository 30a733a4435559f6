"""What the guards know: the conversation, the things in it, and what the tools take."""
