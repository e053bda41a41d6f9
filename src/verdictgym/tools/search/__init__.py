"""The `search` tool, and the retrievers behind it."""

from verdictgym.tasks.search.passages import Passage
from verdictgym.tools.search.retriever import Retriever
from verdictgym.tools.search.tool import SearchTool

__all__ = ["Passage", "Retriever", "SearchTool"]
