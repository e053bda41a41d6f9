"""Recall and speed of search steps on HotpotQA and MuSiQue, beside bm25s, and a large index.

    pip install --no-deps bm25s
    VERDICTGYM_DATA=... python benchmarks/search_retrieval.py [PASSAGES]

PASSAGES is the size of the generated corpus: a million by default, and 0 leaves it out.
"""

import json
import os
import resource
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import bm25s

import verdictgym as vg
from verdictgym.tasks.search.passages import read_corpus
from verdictgym.tasks.search.world import many_passages
from verdictgym.tools.search import SearchTool

ROUNDS = 10


class Peer:
    def __init__(self, corpus):
        self.passages = list(read_corpus(str(corpus)))
        self.index = bm25s.BM25()
        texts = [f"{passage.title} {passage.text}" for passage in self.passages]
        self.index.index(bm25s.tokenize(texts, show_progress=False), show_progress=False)

    def search(self, query, topk):
        words = bm25s.tokenize(query, show_progress=False)
        found, _ = self.index.retrieve(words, k=topk, show_progress=False)
        return [self.passages[number] for number in found[0]]


def measure(env):
    """Recall@5 of one search for each question, and search steps a CPU second."""
    recalls, spent = [], 0.0
    for task in list(range(env.num_tasks)) * ROUNDS:
        env.reset(seed=0, options={"task": task})
        reply = f"<search>{env.task.question}</search>"
        start = time.process_time()
        info = env.step(reply)[-1]
        spent += time.process_time() - start
        recalls.append(info["recall"])
    return sum(recalls) / len(recalls), len(recalls) / spent


def generated():
    env, steps, start = vg.make("search/MultiHop-v0"), 0, time.process_time()
    searching = 0.0
    for seed in range(300):
        env.reset(seed=seed)
        while (reply := env.oracle_action()).startswith("<search>"):
            before = time.process_time()
            env.step(reply)
            searching += time.process_time() - before
            steps += 1
    rate = 300 / (time.process_time() - start)
    print(f"MultiHop: {steps / searching:,.0f} search steps/s, {rate:,.0f} worlds with searches/s")


def large(folder, count):
    corpus = folder / "large.jsonl"
    with corpus.open("w") as file:
        for id, title, text in many_passages(count):
            print(json.dumps({"id": id, "contents": f'"{title}"\n{text}'}), file=file)
    start = time.process_time()
    tool = SearchTool(corpus=corpus, index=folder / "large", topk=5)
    built = time.process_time()
    titles = [passage.title for passage in islice(many_passages(count), 1000)]
    found = sum(any(p.title == title for p in tool.find(title)) for title in titles)
    rate = len(titles) / (time.process_time() - built)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{count:,} passages ({corpus.stat().st_size / 2**20:.0f} MB):"
        f" indexed in {built - start:.0f} CPU s; {rate:,.0f} searches/s,"
        f" {found} of {len(titles)} find their page; peak memory {peak:.0f} MB"
    )


def main():
    data = Path(os.environ["VERDICTGYM_DATA"]) / "search"
    with tempfile.TemporaryDirectory() as folder:
        for name in "hotpotqa", "musique":
            tasks = data / f"{name}_train.json"
            ours, theirs = (
                measure(vg.make("search/Dataset-v0", tasks=tasks, topk=5, **source))
                for source in ({"index": Path(folder, name)}, {"retriever": Peer(tasks)})
            )
            print(
                f"{name}: recall@5 {ours[0]:.3f} at {ours[1]:,.0f} steps/s; with bm25s"
                f" {theirs[0]:.3f} at {theirs[1]:,.0f} ({ours[1] / theirs[1]:.1f}x)"
            )
        generated()
        if count := int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000:
            large(Path(folder), count)


if __name__ == "__main__":
    main()
