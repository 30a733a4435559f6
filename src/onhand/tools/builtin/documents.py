"""Search the user's documents."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from onhand.errors import DocumentError, OnhandError, ToolError
from onhand.folders import documents_index
from onhand.tools.hints import Conversation
from onhand.tools.tool import Options, with_options

if TYPE_CHECKING:
    from onhand.retrieval.documents import Documents
    from onhand.retrieval.passages import Passage

NAME = "search_documents"
_LONGEST_QUESTION = 300


def document_searcher(documents: Documents | None = None, count: int = 3) -> Callable[..., dict[str, Any] | str]:
    """A `search_documents` tool that gives `count` passages. By default it searches those of `onhand docs`."""

    def search(query: str) -> Sequence[Passage]:
        from onhand.retrieval.documents import Documents

        return (documents or Documents()).search(query, count)

    def likeness(question: str) -> float:
        return max((passage.likeness for passage in search(question)), default=0)

    def search_documents(query: str, conversation: Conversation = ()) -> dict[str, Any] | str:
        """Search the user's own documents, notes and records for the answer to a question.

        Args:
            query: What to search for
        """
        # A small model's query often drops the very word that tells two passages apart.
        question = next((message.typed for message in reversed(conversation) if message.role == "user"), "")
        if not question.strip() or len(question) > _LONGEST_QUESTION:
            question = query
        try:
            passages = search(question if question == query else f"{question} {query}")
        except OnhandError as error:
            raise ToolError(str(error)) from error
        found = [{"source": passage.source, "text": passage.text} for passage in passages]
        if not found:
            return "No documents have been added."
        # After three passages a small model has lost sight of the question.
        return {"passages": found, "task": f"Answer briefly, from the passage that fits: {question}"}

    return with_options(search_documents, Options(read_only=True, is_private=True, likeness=likeness))


def are_any_added() -> bool:
    if not documents_index().exists():
        return False
    from onhand.retrieval.index import Index

    try:
        return not Index(documents_index()).is_empty()
    except DocumentError:
        return True  # a search then says what is wrong


search_documents = document_searcher()
