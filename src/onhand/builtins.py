"""The tools that come with onhand. Pass them to an `Agent` like any function of your own."""

from onhand.tools.builtin.calculator import calculator
from onhand.tools.builtin.clock import get_current_datetime
from onhand.tools.builtin.device import get_device_info
from onhand.tools.builtin.documents import document_searcher, search_documents
from onhand.tools.builtin.reader import read_url, url_reader
from onhand.tools.builtin.search import web_search, web_searcher

__all__ = [
    "calculator",
    "document_searcher",
    "get_current_datetime",
    "get_device_info",
    "read_url",
    "search_documents",
    "url_reader",
    "web_search",
    "web_searcher",
]
