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
    """A git repository of a Python (`name==version`) or npm (`name@version`) package's source."""
    cache = TOOLS / "sources" / requirement
    if not list(cache.glob("*gz")):
        cache.mkdir(parents=True, exist_ok=True)
        pip = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--no-binary"]
        fetch = ["npm", "pack", "-s"] if "@" in requirement else [*pip, requirement.split("=")[0]]
        subprocess.run(
            [*fetch, requirement],
            cwd=cache,
            check=True,
            env=DOWNLOAD_ENVIRONMENT,
            stdout=subprocess.DEVNULL,
        )
    with tempfile.TemporaryDirectory() as unpacked:
        shutil.unpack_archive(next(cache.glob("*gz")), unpacked, filter="data")
        shutil.move(next(Path(unpacked).iterdir()), destination)
    repo = Repo.create(destination)
    repo.git("config", "gc.auto", "0")
    repo.commit(message="Import")
    return repo


def django(destination):
    return source_of("django==5.2.20", destination)
