import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from anchorwatch.memory.store.connection import SCHEMA_VERSION, disconnect, store_path
from anchorwatch.source.errors import StoreError
from support.doors import Doors
from support.faults import assert_sound, rows, stored_texts
from support.next_release import NEXT_VERSION, next_release
from support.stores import add


@pytest.fixture
def newer(repo, tmp_path):
    add(repo, "old news")
    return Doors(repo.root, executable=next_release(tmp_path / "schema"))


def test_processes_that_start_together_migrate_once_after_a_backup(newer):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda text: newer.run("remember", text), ["one", "two", "three"]))
    assert set(stored_texts()) == {"old news", "one", "two", "three"}
    assert rows("SELECT count(*) FROM novelty") == [(1,)]
    backup = f"{store_path()}.before-v{NEXT_VERSION}"
    assert os.stat(backup).st_mode & 0o777 == 0o600
    assert rows("SELECT content, user_version FROM memory, pragma_user_version", backup) == [
        ("old news", SCHEMA_VERSION)
    ]


def test_a_step_that_fails_changes_nothing(repo, tmp_path):
    add(repo, "old news")
    schema = rows("SELECT * FROM sqlite_schema")
    broken = next_release(tmp_path / "schema", "UPDATE memory SET content = NULL;")
    assert "was not changed" in Doors(repo.root, executable=broken).run("recall", status=2).stderr
    assert rows("SELECT * FROM sqlite_schema") == schema
    assert "old news" in repo.run("recall").stdout


def test_a_newer_schema_is_refused_by_name_and_left_alone(repo, newer):
    disconnect()
    newer.run("recall")
    before = Path(store_path()).read_bytes()
    for command in (["recall"], ["remember", "more"], ["export"], ["backup"]):
        assert f"schema version {NEXT_VERSION}" in repo.run(*command, status=2).stderr
    assert Path(store_path()).read_bytes() == before


def test_a_process_from_before_the_upgrade_stops_writing(repo, newer):
    newer.run("recall")
    with pytest.raises(StoreError, match=f"schema version {NEXT_VERSION}"):
        add(repo, "in the old shape")


def test_the_backup_leads_back_to_the_older_release(repo, newer):
    disconnect()
    newer.run("remember", "since the upgrade")
    kept = repo.json("restore", f"{store_path()}.before-v{NEXT_VERSION}")["previous_store"]
    assert set(stored_texts()) == {"old news"}
    assert len(rows("SELECT 1 FROM memory", kept)) == 2
    assert_sound()


def test_an_older_backup_is_migrated_as_it_is_restored(repo, newer):
    newer.run("restore", repo.json("backup")["path"])
    assert rows("SELECT content, mood FROM memory") == [("old news", "calm")]
