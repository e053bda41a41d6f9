"""A BM25 index in a folder, on tantivy."""

from collections.abc import Iterable
from pathlib import Path

import tantivy
from tantivy import Filter, Occur, Query

from verdictgym.core.errors import Fault
from verdictgym.tasks.search.passages import Passage

# The writer flushes a segment whenever this fills, whatever the size of the corpus.
_WRITER_BYTES = 128_000_000
# Each word of a query costs a pass over its postings.
_MAX_WORDS = 64
# How many more hits are read, so that ties go to the earlier passage whatever its segment.
_TIE_MARGIN = 16
_QUESTION_WORDS = "what which who whom whose where when how did does do were has have had from s"


def write_index(folder: Path, passages: Iterable[Passage]) -> int:
    """Index `passages` in an empty folder, and return how many there were."""
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("words", tokenizer_name="english", index_option="freq")
    builder.add_bytes_field("passage", stored=True)
    builder.add_unsigned_field("number", fast=True)
    index = tantivy.Index(builder.build(), str(folder))
    index.register_tokenizer("english", _analyzer())
    writer = index.writer(_WRITER_BYTES, num_threads=1)
    count = 0
    try:
        for count, (id, title, text) in enumerate(passages, 1):
            # A title says more about a passage than any other of its words.
            words = f"{title}\n{title}\n{text}".encode(errors="replace").decode()
            stored = "\0".join((id.replace("\0", ""), title.replace("\0", ""), text))
            document = tantivy.Document()
            document.add_text("words", words)
            document.add_bytes("passage", stored.encode(errors="replace"))
            document.add_unsigned("number", count)
            writer.add_document(document)
        writer.commit()
    finally:
        writer.wait_merging_threads()
    return count


class Bm25:
    def __init__(self, folder: Path) -> None:
        index = tantivy.Index.open(str(folder))
        index.config_reader("manual")  # it never changes, so no thread need watch it
        self._schema, self._searcher = index.schema, index.searcher()
        self._folder = folder

    def search(self, query: str, topk: int) -> list[Passage]:
        try:
            return self._search(query, topk)
        except BaseException as error:
            # Damaged data can make tantivy panic, which is no `Exception` and cannot be imported.
            if isinstance(error, ValueError) or type(error).__name__ == "PanicException":
                raise Fault(f"The index in {self._folder.parent} is damaged. Delete it.") from error
            raise

    def _search(self, query: str, topk: int) -> list[Passage]:
        # The words go in as terms: tantivy's query language would reject most questions.
        words = list(dict.fromkeys(_analyzer().analyze(query)))[:_MAX_WORDS]
        terms = [(Occur.Should, Query.term_query(self._schema, "words", w, "freq")) for w in words]
        if not terms:
            return []
        searcher = self._searcher
        margin = _TIE_MARGIN if searcher.num_segments > 1 else 0
        hits = searcher.search(Query.boolean_query(terms), topk + margin, count=False).hits
        if margin and hits:
            numbers = searcher.fast_field_values("number", [address for _, address in hits])
            order = sorted(range(len(hits)), key=lambda i: (-hits[i][0], numbers[i]))
            hits = [hits[i] for i in order[:topk]]
        stored = (searcher.doc(address)["passage"][0] for _, address in hits)
        return [Passage(*bytes(raw).decode().split("\0", 2)) for raw in stored]


def _analyzer() -> tantivy.TextAnalyzer:
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    for step in (
        Filter.remove_long(60),
        Filter.lowercase(),
        Filter.ascii_fold(),
        Filter.stopword("english"),
        Filter.custom_stopword(_QUESTION_WORDS.split()),
        Filter.stemmer("english"),
    ):
        builder = builder.filter(step)
    return builder.build()
