"""The product as it will be with one more schema step."""

import shutil
import sys

from anchorwatch.memory.store.connection import SCHEMA_VERSION
from anchorwatch.memory.store.migrations import SCHEMA_FOLDER
from support import Repo

NEXT_VERSION = SCHEMA_VERSION + 1
_STEP = {
    "10_column.sql": "ALTER TABLE memory ADD COLUMN mood TEXT; UPDATE memory SET mood = 'calm';",
    "20_table.sql": "CREATE TABLE novelty AS SELECT id, zeroblob(2000) AS filler FROM memory;",
}
_PROGRAM = """
import pathlib
from anchorwatch.memory.store import connection, migrations
connection.SCHEMA_VERSION += 1
migrations.SCHEMA_FOLDER = pathlib.Path({folder!r})
from anchorwatch.cli.main import main
main()
"""


def next_release(folder, more_sql=""):
    """The command that runs it."""
    shutil.copytree(SCHEMA_FOLDER, folder)
    Repo(folder / f"{NEXT_VERSION:04}").write(_STEP | {"30_more.sql": more_sql})
    return sys.executable, "-P", "-c", _PROGRAM.format(folder=str(folder))
