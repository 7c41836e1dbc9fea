"""Real code bases, from the package index."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from support import TOOLS, Repo

# Taken before any test clears it, as pip needs its index and certificates.
DOWNLOAD_ENVIRONMENT = dict(os.environ)


def source_of(requirement, destination):
    """A git repository of a source distribution from the package index, such as Django's."""
    cache = TOOLS / "sources" / requirement
    if not list(cache.glob("*.tar.gz")):
        name = requirement.partition("=")[0]
        download = ["pip", "download", "-q", "--no-deps", "--no-binary", name, "-d", cache]
        subprocess.run(
            [sys.executable, "-m", *download, requirement], check=True, env=DOWNLOAD_ENVIRONMENT
        )
    with tempfile.TemporaryDirectory() as unpacked:
        shutil.unpack_archive(next(cache.glob("*.tar.gz")), unpacked, filter="data")
        shutil.move(next(Path(unpacked).iterdir()), destination)
    repo = Repo.create(destination)
    repo.git("config", "gc.auto", "0")
    repo.commit(message="Import")
    return repo


def django(destination):
    return source_of("django==5.2.20", destination)
