from verdictgym.report.evaluation import evaluate
from verdictgym.report.table import summary_rows
from verdictgym.rollout import OraclePolicy


def test_a_column_that_one_environment_needs_has_a_zero_of_its_kind_for_the_others(tmp_path):
    summary = evaluate("games/GuessNumber-v0", OraclePolicy(), tmp_path, episodes=1)
    [plain] = summary["envs"].values()
    rows = summary_rows({"a": plain | {"cut_reply_rate": 0.5, "truncated": 1}, "b": plain})
    assert [row[-2:] for row in rows] == [["cut short", "truncated"], ["50.0%", "1"], ["0.0%", "0"]]
