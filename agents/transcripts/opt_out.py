"""A project opts out of capture with a file, which a team can commit."""

import os

from anchorwatch.source.checkouts import SHARED_FOLDER, Checkout
from anchorwatch.source.errors import BadInput
from anchorwatch.source.files import write_atomically

MARKER = f"{SHARED_FOLDER}/no-capture"
_EXPLANATION = b"While this file exists, Anchorwatch keeps no prompts or edits of this project.\n"


def is_opted_out(checkout: Checkout) -> bool:
    return any(map(os.path.lexists, _markers(checkout)))


def set_capture(checkout: Checkout, is_on: bool) -> None:
    if checkout.relative(SHARED_FOLDER) is None:
        raise BadInput(f"{SHARED_FOLDER} is a link out of the project.", "Make it a folder.")
    try:
        if is_on:
            for marker in filter(os.path.lexists, _markers(checkout)):
                os.unlink(marker)
        elif not is_opted_out(checkout):
            os.makedirs(checkout.absolute(SHARED_FOLDER), exist_ok=True)
            write_atomically(checkout.absolute(MARKER), _EXPLANATION)
    except OSError as error:
        raise BadInput(
            f"{MARKER} cannot be changed: {error.strerror}.", "Check its folder's permissions."
        ) from error


def _markers(checkout: Checkout) -> set[str]:
    """A marker in the clone's own folder covers its worktrees too."""
    clone, name = os.path.split(checkout.common_dir)
    return {
        checkout.absolute(MARKER),
        os.path.join(clone if name == ".git" else checkout.root, MARKER),
    }
