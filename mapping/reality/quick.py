"""How much of its `dir` checks a look-up can afford."""

import os

from anchorwatch.mapping.reality.files import MAX_LISTINGS
from anchorwatch.source.checkouts import Checkout

QUICK_BUDGET = 512 * 1024  # bytes of code
_LARGE_INDEX = 300 * 1024  # about 3,000 files
_SMALL_FOLDER = 400  # files and folders


def quick_folders(checkout: Checkout, folders: list[str]) -> list[str]:
    """In a large repository, listing a large folder would alone take most of the time."""
    index = os.path.join(checkout.git_dir or checkout.root, "index")
    if not os.path.isfile(index) or os.path.getsize(index) <= _LARGE_INDEX:
        return folders
    return [folder for folder in folders if _is_small(checkout.absolute(folder))][:MAX_LISTINGS]


def _is_small(folder: str) -> bool:
    entries = 0
    for _, subfolders, names in os.walk(folder):
        entries += len(subfolders) + len(names)
        if entries > _SMALL_FOLDER:
            return False
    return True
