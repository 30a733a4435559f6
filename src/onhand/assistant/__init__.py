"""The assistant that the commands and the chat app present: the agent, with the user's settings and tools."""
