"""A project opts out of capture with a file, which a team can commit."""

import os

from anchorwatch.source.checkouts import SHARED_FOLDER, Checkout

MARKER = f"{SHARED_FOLDER}/no-capture"


def is_opted_out(checkout: Checkout) -> bool:
    """A marker in the clone's own folder covers its worktrees too."""
    roots = [checkout.root]
    if os.path.basename(checkout.common_dir) == ".git":
        roots.append(os.path.dirname(checkout.common_dir))
    return any(os.path.lexists(os.path.join(root, MARKER)) for root in roots)
