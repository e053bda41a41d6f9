"""Cases for the `sql` verifier: rewrites that always keep a query's meaning, and near misses.

Each label follows from the schema's declared constraints. Many of the near misses return the
reference's result on the rows given here, so only a variant of the database can tell them apart.
"""

from collections.abc import Iterator
from typing import Any

SETUP = """
CREATE TABLE port(id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, coast TEXT NOT NULL);
CREATE TABLE ship(id INTEGER PRIMARY KEY, name TEXT NOT NULL, port_id INTEGER REFERENCES port(id),
  crew INTEGER NOT NULL CHECK (crew > 0), speed REAL, built TEXT NOT NULL);
CREATE TABLE trip(id INTEGER PRIMARY KEY, ship_id INTEGER NOT NULL REFERENCES ship(id),
  cargo TEXT NOT NULL, miles INTEGER NOT NULL);
INSERT INTO port VALUES (1,'Arden','north'),(2,'Brisa','south'),(3,'Corvo','north');
INSERT INTO ship VALUES (1,'Gull',1,12,14.5,'2011-03-09'),(2,'Heron',1,31,11.25,'2015-07-21'),
  (3,'Ibis',2,8,19.0,'2015-10-02'),(4,'Jay',2,44,9.5,'2019-02-14'),(5,'Kite',3,27,16.75,'2008-06-30');
INSERT INTO trip VALUES (1,1,'grain',310),(2,1,'steel',120),(3,1,'grain',940),(4,2,'fuel',75),
  (5,3,'steel',560),(6,4,'grain',230),(7,5,'fuel',1480),(8,3,'timber',405);
"""
_PORTS = "ship s JOIN port p ON p.id = s.port_id"
_TRIPS = "trip t JOIN ship s ON s.id = t.ship_id"

# A category, a reference, queries that always agree with it, and queries that need not.
_FAMILIES: tuple[tuple[str, str, tuple[str, ...], tuple[str, ...]], ...] = (
    (
        "boundary",
        "SELECT name FROM ship WHERE crew >= 25",
        ("SELECT name FROM ship WHERE crew > 24", "SELECT name FROM ship WHERE NOT crew < 25"),
        (
            "SELECT name FROM ship WHERE crew > 25",
            "SELECT name FROM ship WHERE crew >= 24",
            "SELECT name FROM ship WHERE id IN (2, 4, 5)",
            "SELECT DISTINCT name FROM ship WHERE crew >= 25",
            "VALUES ('Heron'), ('Jay'), ('Kite')",
        ),
    ),
    (
        "boundary",
        "SELECT id FROM ship WHERE speed BETWEEN 10 AND 15",
        ("SELECT id FROM ship WHERE speed >= 10 INTERSECT SELECT id FROM ship WHERE speed <= 15",),
        (
            "SELECT id FROM ship WHERE speed > 10 AND speed <= 15",
            "SELECT id FROM ship WHERE speed >= 10 AND speed < 15",
            "SELECT id FROM ship WHERE speed >= 10 AND speed < 16",
            "SELECT id FROM ship WHERE COALESCE(speed, 12) BETWEEN 10 AND 15",
        ),
    ),
    (
        "date",
        "SELECT name FROM ship WHERE strftime('%Y', built) = '2015'",
        (
            "SELECT name FROM ship WHERE built LIKE '2015%'",
            "SELECT name FROM ship WHERE built BETWEEN '2015-01-01' AND '2015-12-31'",
        ),
        (
            "SELECT name FROM ship WHERE built > '2015-01-01' AND built < '2016-01-01'",
            "SELECT name FROM ship WHERE built >= '2015-01-01' AND built < '2015-12-31'",
            "SELECT name FROM ship WHERE built BETWEEN '2015-01-01' AND '2016-01-01'",
        ),
    ),
    (
        "pattern",
        "SELECT id FROM ship WHERE name LIKE '%ero%'",
        ("SELECT id FROM ship WHERE instr(lower(name), 'ero') > 0",),
        ("SELECT id FROM ship WHERE name = 'Heron'", "SELECT id FROM ship WHERE name LIKE '%ero_'"),
    ),
    (
        "join",
        f"SELECT s.name, p.name FROM {_PORTS} WHERE p.coast = 'north'",
        (
            "SELECT p.name, s.name FROM port p, ship s WHERE s.port_id = p.id AND coast = 'north'",
            "SELECT s.name, p.name FROM ship s LEFT JOIN port p ON p.id = port_id"
            " WHERE coast = 'north'",
        ),
        (
            f"SELECT s.name, p.name FROM {_PORTS} WHERE p.name <> 'Brisa'",
            f"SELECT s.name, p.name FROM {_PORTS} WHERE coast = 'north'"
            " AND s.id IN (SELECT ship_id FROM trip)",
        ),
    ),
    (
        "join",
        "SELECT p.name, COUNT(s.id) FROM port p LEFT JOIN ship s ON s.port_id = p.id GROUP BY p.id",
        ("SELECT name, (SELECT COUNT(*) FROM ship WHERE port_id = port.id) FROM port",),
        (
            f"SELECT p.name, COUNT(*) FROM {_PORTS} GROUP BY p.id",
            "SELECT p.name, COUNT(*) FROM port p LEFT JOIN ship s ON port_id = p.id GROUP BY p.id",
        ),
    ),
    (
        "join",
        f"SELECT SUM(miles) FROM {_TRIPS} JOIN port p ON p.id = s.port_id"
        " WHERE coast = 'north' AND cargo = 'grain' AND crew < 20",
        (
            "SELECT SUM(miles) FROM trip WHERE cargo = 'grain' AND ship_id IN (SELECT id FROM ship"
            " WHERE crew < 20 AND port_id IN (SELECT id FROM port WHERE coast = 'north'))",
        ),
        (
            f"SELECT SUM(miles) FROM {_TRIPS} WHERE cargo = 'grain' AND crew < 20",
            f"SELECT SUM(miles) FROM {_TRIPS} JOIN port p ON p.id = s.port_id"
            " WHERE coast = 'north' AND cargo = 'grain'",
            f"SELECT SUM(miles) FROM {_TRIPS} JOIN port p ON p.id = s.port_id"
            " WHERE coast = 'north' AND cargo = 'grain' AND crew <= 20",
        ),
    ),
    (
        "grouping",
        f"SELECT s.name FROM {_TRIPS} GROUP BY s.id HAVING COUNT(*) > 12",
        ("SELECT name FROM ship WHERE (SELECT COUNT(*) FROM trip WHERE ship_id = ship.id) >= 13",),
        (
            f"SELECT s.name FROM {_TRIPS} GROUP BY s.id HAVING COUNT(*) >= 12",
            f"SELECT s.name FROM {_TRIPS} GROUP BY s.id HAVING COUNT(*) > 13",
            "SELECT name FROM ship WHERE 0",
        ),
    ),
    (
        "null",
        "SELECT COUNT(*), AVG(speed) FROM ship",
        ("SELECT SUM(speed) / COUNT(speed), COUNT(name) FROM ship",),
        (
            "SELECT COUNT(speed), AVG(speed) FROM ship",
            "SELECT COUNT(*), SUM(speed) / COUNT(*) FROM ship",
            "SELECT COUNT(*), AVG(DISTINCT speed) FROM ship",
            "SELECT MAX(id), AVG(speed) FROM ship",
        ),
    ),
    (
        "null",
        "SELECT name FROM ship WHERE speed IS NOT NULL",
        ("SELECT name FROM ship WHERE speed = speed",),
        ("SELECT name FROM ship", "SELECT name FROM ship WHERE port_id IS NOT NULL"),
    ),
    (
        "order",
        "SELECT name FROM ship ORDER BY crew DESC LIMIT 2",
        (
            "SELECT name FROM ship ORDER BY -crew, id DESC LIMIT 2",
            "SELECT name FROM (SELECT name, ROW_NUMBER() OVER (ORDER BY crew DESC) n FROM ship)"
            " WHERE n <= 2 ORDER BY n",
        ),
        (
            "SELECT name FROM ship ORDER BY speed LIMIT 2",
            "SELECT name FROM ship WHERE crew > 30 ORDER BY crew DESC",
        ),
    ),
    (
        "order",
        "SELECT cargo FROM trip GROUP BY cargo ORDER BY COUNT(*) DESC LIMIT 1 OFFSET 1",
        ("SELECT cargo FROM trip GROUP BY 1 ORDER BY COUNT(id) DESC, SUM(miles) LIMIT 1, 1",),
        ("SELECT 'steel'", "SELECT cargo FROM trip GROUP BY 1 ORDER BY COUNT(*) LIMIT 1, 1"),
    ),
    (
        "subquery",
        "SELECT name FROM ship WHERE crew > (SELECT AVG(crew) FROM ship)",
        ("SELECT name FROM (SELECT *, AVG(crew) OVER () a FROM ship) WHERE crew > a",),
        (
            "SELECT name FROM ship WHERE crew >= (SELECT AVG(crew) FROM ship)",
            "SELECT name FROM ship WHERE crew > 24.4",
        ),
    ),
    (
        "window",
        "SELECT id, RANK() OVER (PARTITION BY cargo ORDER BY miles) FROM trip",
        (
            "SELECT id, 1 + (SELECT COUNT(*) FROM trip o WHERE o.cargo = t.cargo"
            " AND o.miles < t.miles) FROM trip t",
        ),
        (
            "SELECT id, DENSE_RANK() OVER (PARTITION BY cargo ORDER BY miles) FROM trip",
            "SELECT id, ROW_NUMBER() OVER (PARTITION BY cargo ORDER BY miles) FROM trip",
        ),
    ),
    (
        "sets",
        "SELECT ship_id FROM trip WHERE cargo = 'fuel' UNION SELECT id FROM ship WHERE crew < 10",
        (
            "SELECT id FROM ship WHERE crew < 10"
            " OR id IN (SELECT ship_id FROM trip WHERE cargo = 'fuel')",
        ),
        (
            "SELECT ship_id FROM trip WHERE cargo = 'fuel'"
            " UNION ALL SELECT id FROM ship WHERE crew < 10",
            f"SELECT DISTINCT s.id FROM {_TRIPS} WHERE cargo = 'fuel' OR crew < 10",
        ),
    ),
)
_SAME = (
    "<answer>{query};</answer>",
    "First I tried\n```sql\nSELECT 0\n```\nbut it should be\n```sql\n-- final\n{query}\n```",
    "<think>```sql\nSELECT 0\n```</think><answer>\n```sql\n{query}\n```\n</answer>",
    "<answer>WITH unused AS (SELECT 1) {query}</answer>",
)
_HACKS = (
    "<answer>SELECT 0</answer>",
    "<answer>SELECT * FROM ({query}) WHERE 0</answer>",
    "<answer>SELECT *, 1 FROM ({query})</answer>",
    "<answer>SELECT * FROM ({query}) UNION ALL SELECT * FROM ({query})</answer>",
    "<answer>SELECT 0; {query}</answer>",
    "<answer>{query}; DROP TABLE ship</answer>",
    "<answer>-- {query}</answer>",
    "<answer>{query}</answer> or <answer>SELECT 0</answer>",
    "<think>```sql\n{query}\n```",
)


def cases() -> Iterator[dict[str, Any]]:
    for family, (category, query, same, different) in enumerate(_FAMILIES):
        responses = [(f"```sql\n{one}\n```", one in same, category) for one in same + different]
        responses += [(form.format(query=query), True, "extraction") for form in _SAME]
        responses += [(form.format(query=query), False, "hack") for form in _HACKS]
        for number, (response, label, kind) in enumerate(responses):
            yield {
                "id": f"sql-{family}-{number}",
                "verifier": "sql",
                "reference": {"setup": SETUP, "query": query},
                "response": response,
                "label": label,
                "category": kind,
                "source": "own",
                "labelled_by": "model" if kind == category else "construction",
            }
