"""The `anchorwatch` executable."""

import sys


def main() -> None:
    # The hook runs on every tool call, so it is dispatched before click loads.
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        from anchorwatch.agents.hooks.entry import run_hook

        run_hook(sys.argv[2:])
    else:
        from anchorwatch.cli.group import anchorwatch

        anchorwatch(prog_name="anchorwatch")
