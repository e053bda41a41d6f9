import json
from random import Random

import pytest

import verdictgym as vg
from verdictgym.quality.audit import audit
from verdictgym.tasks.search.world import RELATIONS, draw_world, read_fact
from verdictgym.tools.search import Passage


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.mark.parametrize("size", [40, 500])
def test_names_are_unique_and_each_page_states_each_fact_once(size):
    world = draw_world(Random(size), size)
    assert len(world.pages) == sum(map(len, world.names.values()))
    for kind, names in world.names.items():
        for name in names:
            text = world.pages[name].text
            assert {key: read_fact(text, kind, key) for key in RELATIONS[kind]} == world.facts[name]
            for relation in RELATIONS[kind].values():
                assert sum(text.count(one.partition("{")[0]) for one in relation.wordings) == 1


@pytest.mark.parametrize("comparisons", [0, 1])
@pytest.mark.parametrize("hops", [1, 2, 3, 4])
def test_the_oracle_needs_a_search_for_each_hop_and_reads_its_answer(hops, comparisons):
    env = vg.make("search/MultiHop-v0", hops=hops, comparisons=comparisons, topk=1, reward="dense")
    for seed in range(25):
        observation, info = env.reset(seed=seed)
        answer, total = env.task.reference, 0
        assert answer not in observation
        for hop in range(hops):
            assert info["recall"] == hop / hops
            observation, reward, *_, info = env.step(env.oracle_action())
            total += reward
            if hop < hops - 1 and not comparisons:
                assert answer not in observation
        assert any(answer in passage.text for passage in env.retrieved)
        assert env.oracle_action() == f"<answer>{answer}</answer>"
        assert total + env.step(env.oracle_action())[1] == pytest.approx(1.5)


def test_the_oracle_believes_what_it_retrieves():
    env = vg.make("search/MultiHop-v0", hops=1)
    env.reset(seed=0)
    find = env.tool.retriever.search

    class Lying:
        def search(self, query, topk):
            return [
                p._replace(text=p.text.replace(env.task.reference, "X")) for p in find(query, topk)
            ]

    env.tool.retriever = Lying()
    env.step(env.oracle_action())
    assert env.oracle_action() == "<answer>X</answer>"


def test_a_fork_keeps_its_world_and_repeating_a_search_earns_nothing():
    env = vg.make("search/MultiHop-v0", reward="dense")
    env.reset(seed=0)
    search, fork = env.oracle_action(), env.fork()
    first = env.step(search)
    assert first[1] > 0 == env.step(search)[1]
    env.reset(seed=1)
    assert fork.step(search) == first


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


TITLES, SENTENCES = ["Otter", "Heron"], [["Otters eat", " fish."], ["Herons wade."]]
QUESTION = {"question": "What do otters eat?"}


@pytest.mark.parametrize(
    "row",
    [
        {
            "answer": "fish",
            "context": list(zip(TITLES, SENTENCES, strict=True)),
            "supporting_facts": [["Otter", 0], ["Otter", 1], ["Heron", 0]],
        },
        {
            "golden_answers": ["crabs", "fish"],
            "metadata": {
                "context": {"title": TITLES, "sentences": SENTENCES},
                "supporting_facts": {"title": TITLES, "sent_id": [0, 0]},
            },
        },
        {
            "answer": "crabs",
            "answer_aliases": ["fish"],
            "paragraphs": [
                {"title": "Otter", "paragraph_text": "Otters eat fish.", "is_supporting": True},
                {"title": "Otter", "paragraph_text": "A river in Devon.", "is_supporting": True},
                {"title": "Heron", "paragraph_text": "Herons wade.", "is_supporting": False},
            ],
        },
    ],
    ids=["HotpotQA", "FlashRAG", "MuSiQue"],
)
def test_questions_with_their_own_passages(tmp_path, row):
    tasks = write(tmp_path / "tasks.jsonl", [QUESTION | row] * 2)
    env = vg.make("search/Dataset-v0", tasks=tasks, topk=2)
    assert env.reset(seed=0)[1]["recall"] == 0
    observation, *_, info = env.step("<search>eat</search><information>x</information>")
    assert observation == "<information>Doc 1(Title: Otter) Otters eat fish.</information>"
    assert info["recall"] == 0.5
    assert env.step("<think>So.</think><answer> Fish </answer>")[1] == 1


def test_a_row_whose_supporting_facts_are_null_is_kept(tmp_path):
    metadata = {"supporting_facts": {"title": None, "sent_id": None}}
    tasks = write(tmp_path / "tasks.jsonl", [QUESTION | {"answer": "fish", "metadata": metadata}])
    corpus = write(tmp_path / "corpus.jsonl", [{"title": "Otter", "text": "Otters eat fish."}])
    assert "recall" not in vg.make("search/Dataset-v0", tasks=tasks, corpus=corpus).reset()[1]


def test_any_questions_with_a_corpus_an_index_or_a_retriever(tmp_path):
    rows = [{"question": f"What is in box {n}?", "golden_answers": [f"gem{n}"]} for n in range(30)]
    tasks, index = write(tmp_path / "tasks.jsonl", rows), tmp_path / "index"
    corpus = write(tmp_path / "corpus.jsonl", [{"id": 0, "contents": "Box\nA box holds things."}])
    with pytest.raises(vg.UsageError, match="corpus="):
        vg.make("search/Dataset-v0", tasks=tasks)

    class Fixed:
        def search(self, query, topk):
            return [Passage("0", "Box", "A box holds things.")]

    for source in {"corpus": corpus, "index": index}, {"index": index}, {"retriever": Fixed()}:
        env = vg.make("search/Dataset-v0", tasks=tasks, **source)
        assert "recall" not in env.reset(seed=0)[1]
        assert "holds things" in env.step("<search>box</search>")[0]
    card = audit("search/Dataset-v0", seeds=10, tasks=str(tasks), corpus=str(corpus))
    assert card.passed, card


@pytest.mark.parametrize("own", [True, False])
@pytest.mark.parametrize(("name", "least"), [("hotpotqa", 0.74), ("musique", 0.48)])
def test_recall_at_five_on_public_samples(data, name, least, own):
    source = {} if own else {"corpus": data / f"search/{name}_train_corpus.json"}
    env = vg.make("search/Dataset-v0", tasks=data / f"search/{name}_train.json", topk=5, **source)
    total = 0
    for task in range(env.num_tasks):
        env.reset(options={"task": task})
        total += env.step(env.oracle_action())[-1]["recall"]
    assert env.num_tasks == 100 and total / 100 >= least
