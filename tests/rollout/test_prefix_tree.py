from hypothesis import given
from hypothesis import strategies as st

from verdictgym.rollout.prefix_tree import PrefixTree, packs, visibility

SEQUENCES = st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=6), min_size=1, max_size=8)


def prefixes(sequences):
    return {tuple(one[:end]) for one in sequences for end in range(1, len(one) + 1)}


@given(SEQUENCES)
def test_a_node_is_a_distinct_prefix_and_sees_only_its_own_prefixes(sequences):
    tree = PrefixTree()
    paths = [tree.add(sequence) for sequence in sequences]
    spelled = {
        node: sequence[: depth + 1]
        for sequence, path in zip(sequences, paths, strict=True)
        for depth, node in enumerate(path)
    }
    assert len(tree) == len(spelled) == len(prefixes(sequences))
    nodes = [spelled[node] for node in range(len(tree))]
    expected = [[one[: len(other)] == other for other in nodes] for one in nodes]
    assert visibility(paths, len(tree)).tolist() == expected
    assert visibility(paths, len(tree), 1).tolist() == expected[1:]


@given(SEQUENCES, st.integers(0, 10))
def test_packs_hold_each_sequence_once_within_the_budget(sequences, budget):
    found = list(packs(sequences, budget))
    assert sorted(index for pack in found for index in pack) == list(range(len(sequences)))
    for pack in found:
        assert len(prefixes(sequences[i] for i in pack)) <= len(sequences[pack[0]]) + budget


def test_a_group_stays_in_one_pack_even_when_its_prompt_is_over_the_budget():
    sequences = [[group] * 100 + [reply] * 5 for group in range(3) for reply in range(4, 8)]
    groups = [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]
    assert list(packs(sequences, 20)) == groups
    assert list(packs(sequences, 128)) == groups
