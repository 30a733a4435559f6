"""The chat app: its page, and the routes under /app that the page uses."""

from onhand.server.chat.app import ChatApp, user_token

__all__ = ["ChatApp", "user_token"]
