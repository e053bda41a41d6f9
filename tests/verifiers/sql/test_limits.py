import os
import sqlite3
from contextlib import closing

import pytest

import verdictgym as vg

COUNT = "SELECT COUNT(*) FROM t"
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "odd name?#%.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(
            f"PRAGMA journal_mode=WAL; CREATE TABLE t(a); {ENDLESS}"
            " INSERT INTO t SELECT i FROM n LIMIT 2000"
        )
    return path


def status(response, path, query=COUNT, **options):
    reference = {"query": query, "database": path}
    return vg.verify("sql", f"<answer>{response}</answer>", reference, **options).status


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        (f"{ENDLESS} SELECT COUNT(*) FROM n", "timeout"),
        (f"{ENDLESS} SELECT i FROM n", "incorrect"),
        ("SELECT COUNT(*) FROM t, t, t", "timeout"),
        ("SELECT x.a FROM t x, t, t", "incorrect"),
        ("SELECT zeroblob(2000000000)", "timeout"),
        ("SELECT randomblob(900000000)", "incorrect"),
        ("SELECT hex(zeroblob(4000000)) || a FROM t ORDER BY 1", "timeout"),
        (
            "WITH n(s) AS (SELECT 'x' UNION ALL SELECT s || s FROM n) SELECT MAX(s) FROM n",
            "timeout",
        ),
    ],
)
def test_a_runaway_is_stopped_and_the_next_check_is_unharmed(path, response, expected):
    assert status(response, path) == expected
    assert status("SELECT COUNT(a) FROM t", path) == "correct"


def test_an_endless_reference_is_an_error(path):
    assert status(COUNT, path, f"{ENDLESS} SELECT zeroblob(9000000) FROM n") == "error"


def test_a_slow_but_right_query_is_accepted(path):
    slow = "SELECT COUNT(*) FROM t x WHERE (SELECT COUNT(*) FROM t y WHERE y.a + 0 = x.a) > 0"
    assert status(slow, path) == "correct"


@pytest.mark.parametrize("suffix", ["", " -- random()"], ids=["here", "in a child"])
@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM t RETURNING 2000",
        "DROP TABLE t",
        "CREATE TEMP TABLE t(a)",
        "UPDATE sqlite_master SET sql = '' RETURNING 2000",
        "ATTACH '{folder}/new.db' AS new",
        "VACUUM INTO '{folder}/new.db'",
        "PRAGMA query_only = 0",
        "PRAGMA journal_mode = DELETE",
        "PRAGMA hard_heap_limit = 2000",
        "SELECT load_extension('{folder}/new')",
        "BEGIN EXCLUSIVE",
    ],
)
def test_nothing_is_written(path, statement, suffix):
    before = path.read_bytes()
    assert status(statement.format(folder=path.parent) + suffix, path) == "incorrect"
    assert status("SELECT COUNT(a) FROM t", path) == "correct"
    assert (path.read_bytes(), os.listdir(path.parent)) == (before, [path.name])


def test_a_setup_script_cannot_write_files(tmp_path):
    for statement in f"ATTACH '{tmp_path}/new.db' AS new", f"VACUUM INTO '{tmp_path}/new.db'":
        reference = {"query": "SELECT 1", "setup": statement}
        assert vg.verify("sql", "SELECT 1", reference).status == "error"
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize(
    "damage",
    [
        lambda _: b"",
        lambda _: b"text" * 500,
        lambda data: data[:4096] + b"\xff" * (len(data) - 4096),
    ],
)
def test_a_corrupt_database_is_an_error_until_it_is_mended(path, damage):
    whole = path.read_bytes()
    path.write_bytes(damage(whole))
    assert status(COUNT, path) == "error"
    path.write_bytes(whole)
    os.utime(path, ns=(1, 1))
    assert status("SELECT COUNT(a) FROM t", path) == "correct"


def test_rows_that_another_connection_has_committed_are_seen(path):
    assert status("SELECT 2000", path, mode="bird") == "correct"
    with closing(sqlite3.connect(path)) as writer:
        writer.executescript("INSERT INTO t VALUES (0)")
        assert status("SELECT 2001", path, mode="bird") == "correct"
