import datetime as dt
import sqlite3
from contextlib import closing

import psycopg
import pytest

from audit_service.references import sql
from decision_audit.schema.intake import IntakeLimits
from tests.support.servers import running_postgres

UUID = "00000000-0000-0000-0000-000000000007"


@pytest.fixture(scope="module")
def postgres():
    with running_postgres() as server, psycopg.connect(server.url(), autocommit=True) as connection:
        connection.execute(f"""
            CREATE SCHEMA crm;
            CREATE TABLE crm."Log" AS SELECT '007' AS id, true AS treated, 0.30::numeric AS spend,
                '{UUID}'::uuid AS key, '2026-03-31 14:00+02'::timestamptz AS seen, '{{"a": 1}}'::jsonb AS extra,
                'NaN'::float8 AS nan, 100000000000000000001 AS long;
            CREATE TABLE people AS SELECT 1 AS x;
            CREATE SEQUENCE counter;
            CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM people RETURNING x';
        """)
        yield {"connections": {"crm": server.url().replace("postgres@", "postgres:secret@")}}


def query(text):
    return {"kind": "sql", "connection": "crm", "query": text}


def test_a_table_keeps_its_types(fetch, postgres):
    assert fetch(postgres, kind="sql", connection="crm", table="crm.Log") == {
        "id": ["007"],
        "treated": [True],
        "spend": [0.3],
        "key": [UUID],
        "seen": [dt.datetime(2026, 3, 31, 12)],
        "extra": ['{"a": 1}'],
        "nan": [None],
        "long": ["100000000000000000001"],
    }


def test_a_query_is_run_as_written(fetch, postgres):
    text = "-- Who's in\nWITH p AS (TABLE people) SELECT x, x, ':a;100%' AS note FROM p;"
    assert fetch(postgres, **query(text)) == {"x (1)": [1], "x (2)": [1], "note": [":a;100%"]}


def test_a_type_may_show_only_in_the_last_rows(fetch, postgres, monkeypatch):
    monkeypatch.setattr(sql, "_CELLS_PER_FETCH", 10)
    text = "SELECT CASE WHEN n > 29 THEN 0.5 WHEN n > 15 THEN 1 END AS x FROM generate_series(1, 30) n"
    assert fetch(postgres, **query(text))["x"] == [None] * 15 + [1] * 14 + [0.5]


def test_rows_are_streamed_so_a_huge_result_stops_at_the_limit(refusal, postgres):
    endless = query("SELECT generate_series(1, 1000000000000)")
    assert refusal(postgres, IntakeLimits(max_unpacked_bytes=10**6), **endless).startswith("too_large")


@pytest.mark.parametrize(
    "text",
    [
        "DELETE FROM people",
        "SELECT 1; COMMIT; DELETE FROM people",
        "SELECT $$'$$; COMMIT; DELETE FROM people; COMMIT; SELECT $$'$$",
        "WITH gone AS (DELETE FROM people RETURNING x) SELECT * FROM gone",
        "SELECT wipe()",
        "SELECT set_config('transaction_read_only', 'off', false), wipe()",
        "SELECT nextval('counter')",
        "SELECT * INTO copy FROM people",
    ],
)
def test_postgres_cannot_be_written_to(fetch, refusal, postgres, text):
    assert refusal(postgres, **query(text)).startswith("reference_")
    assert fetch(postgres, kind="sql", connection="crm", table="people") == {"x": [1]}


def test_failures_are_named_without_the_connections_details(refusal, postgres):
    assert 'column "y" does not exist' in refusal(postgres, **query("SELECT y FROM people"))
    assert "does not exist" in refusal(postgres, kind="sql", connection="crm", table="people; DROP TABLE people")
    assert refusal(postgres, **query("SELECT * FROM people WHERE false")).startswith("empty_file")
    assert refusal({}, **query("SELECT 1")).startswith("reference_not_allowed")
    for url in postgres["connections"]["crm"] + "_secret", "secret", "nonsense://me:secret@db/crm":
        message = refusal({"connections": {"crm": url}}, kind="sql", connection="crm", table="people")
        assert "The connection `crm` failed" in message


def test_a_database_that_cannot_be_held_to_reading_takes_no_query(refusal):
    assert "Save it as a view" in refusal({"connections": {"crm": "mssql://"}}, **query("SELECT 1"))


def test_sqlite_is_read_and_never_written(fetch, refusal, tmp_path):
    with closing(sqlite3.connect(tmp_path / "my crm.db")) as connection:
        connection.executescript("CREATE TABLE people (x, y); INSERT INTO people VALUES (1, 1), (2.5, 'a')")
    grants = {"connections": {"crm": f"sqlite:///{tmp_path}/my crm.db"}}
    assert "not authorized" in refusal(grants, **query("WITH a AS (SELECT 1) DELETE FROM people"))
    assert fetch(grants, **query("SELECT * FROM people")) == {"x": [1, 2.5], "y": ["1", "a"]}
    assert "failed" in refusal({"connections": {"crm": f"sqlite:///{tmp_path}/new.db"}}, **query("SELECT 1"))
    assert [path.name for path in tmp_path.iterdir()] == ["my crm.db"]
