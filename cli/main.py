"""The `anchorwatch` executable."""

import gc
import sys


def main() -> None:
    # The hook runs on every tool call, so it is dispatched before click loads.
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        gc.disable()  # It ends within milliseconds, and collecting would add one.
        from anchorwatch.agents.hooks.entry import run_hook

        run_hook(sys.argv[2:])
    else:
        from anchorwatch.cli.group import anchorwatch

        anchorwatch(prog_name="anchorwatch")
