import pickle

import pytest

import verdictgym as vg
from verdictgym.tools.sql import SqlTool

SETUP = """CREATE TABLE t(n INTEGER, word TEXT);
WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c LIMIT 50)
INSERT INTO t SELECT i, 'w' || i FROM c"""


def run(query, **options):
    return SqlTool(setup=SETUP, **options).call({"query": query})


@pytest.mark.parametrize(
    ("query", "shown"),
    [
        ("SELECT * FROM t WHERE n < 3 ORDER BY n DESC;", "n | word\n2 | w2\n1 | w1\n(2 rows)"),
        ("SELECT n FROM t", "n\n1\n2\n(first 2 rows; there are more)"),
        ("SELECT n FROM t WHERE 0", "n\n(0 rows)"),
        ("SELECT NULL a, zeroblob(9000) b", "a | b\nNULL | <blob of 9,000 bytes>\n(1 row)"),
        ("SELECT 'x|' || char(10) || CAST(x'ff' AS TEXT) a", "a\nx\\|\\n?\n(1 row)"),
        ("SELECT name FROM pragma_table_info('t')", "name\nn\nword\n(2 rows)"),
        ("SELECT nope FROM t", "Error: no such column: nope"),
        ("DROP TABLE t", "Error: not authorized: only queries that read are allowed"),
        ("SELECT zeroblob(1e9)", "Error: string or blob too big"),
        ("SELECT COUNT(*) FROM t, t, t, t, t, t", "Error: the query takes too many steps"),
        ("", "Error: that is not a query"),
    ],
)
def test_what_a_query_shows(query, shown):
    assert run(query, max_rows=2) == shown


@pytest.mark.parametrize("query", ["hex(zeroblob(9000)) FROM t", "* FROM t, t, t", "x" * 9000])
def test_output_is_cut_to_size(query):
    assert len(run(f"SELECT {query}", max_rows=1000, max_chars=500)) < 550


def test_random_rows_are_the_same_in_every_run():
    query = "SELECT n FROM t ORDER BY RANDOM() LIMIT 5"
    assert run(query) == run(query) != run("SELECT n FROM t LIMIT 5")


def test_any_environment_takes_sql_and_search_together(tmp_path):
    corpus = tmp_path / "corpus.jsonl"
    corpus.write_text('{"id": 1, "contents": "Otters\\nOtters eat fish."}\n')
    search = {"name": "search", "corpus": corpus, "index": tmp_path / "index"}
    env = vg.make("games/GuessNumber-v0", tools=[{"name": "sql", "setup": SETUP}, search])
    assert "CREATE TABLE t" in env.reset(seed=0)[0]
    assert env.step("```sql\nSELECT MAX(n) m FROM t\n```")[0] == "m\n50\n(1 row)"
    for copy in env.fork(), pickle.loads(pickle.dumps(env)):
        assert "Otters eat fish." in copy.step("<search>otter</search>")[0]


@pytest.mark.parametrize("options", [{}, {"database": "missing.sqlite"}, {"setup": "CREATE"}])
def test_a_tool_with_no_working_database_is_refused(options):
    with pytest.raises(vg.UsageError, match="sql tool"):
        SqlTool(**options)
