"""OpenAI's Chat Completions dialect."""

from onhand.server.openai.routes import routes

__all__ = ["routes"]
