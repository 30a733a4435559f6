"""Search the user's documents."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from onhand.errors import DocumentError, OnhandError, ToolError
from onhand.folders import documents_index
from onhand.tools.hints import Conversation
from onhand.tools.tool import Options, with_options

if TYPE_CHECKING:
    from onhand.retrieval.documents import Documents

NAME = "search_documents"
_LONGEST_QUESTION = 300


def document_searcher(documents: Documents | None = None, count: int = 3) -> Callable[..., list[dict[str, str]] | str]:
    """A `search_documents` tool that gives `count` passages. By default it searches those of `onhand docs`."""

    def search_documents(query: str, conversation: Conversation = ()) -> list[dict[str, str]] | str:
        """Search the user's own documents, notes and records for the answer to a question.

        Args:
            query: What to search for
        """
        from onhand.retrieval.documents import Documents

        # A small model's query often drops the very word that tells two passages apart.
        question = next((message.typed for message in reversed(conversation) if message.role == "user"), "")
        if len(question) <= _LONGEST_QUESTION and question != query:
            query = f"{question} {query}"
        try:
            passages = (documents or Documents()).search(query, count)
        except OnhandError as error:
            raise ToolError(str(error)) from error
        found = [{"source": passage.source, "text": passage.text} for passage in passages]
        return found or "No documents have been added."

    return with_options(search_documents, Options(read_only=True, is_private=True))


def are_any_added() -> bool:
    if not documents_index().exists():
        return False
    from onhand.retrieval.index import Index

    try:
        return not Index(documents_index()).is_empty()
    except DocumentError:
        return True  # a search then says what is wrong


search_documents = document_searcher()
