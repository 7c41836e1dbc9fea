"""What the benchmarks share: a scratch home, real code to work on, timing and the report."""

import os
import statistics
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support import scratch_environment
from support.sources import DOWNLOAD_ENVIRONMENT as DOWNLOAD_ENVIRONMENT
from support.sources import django as django
from support.sources import source_of as source_of


@contextmanager
def scratch():
    """A temporary folder, with HOME inside it and nothing else in the environment."""
    before = dict(os.environ)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["HOME"] = os.path.join(folder, "home")
        os.mkdir(os.environ["HOME"])
        kept = scratch_environment()
        os.environ.clear()
        os.environ.update(kept)
        try:
            yield Path(folder)
        finally:
            os.environ.clear()
            os.environ.update(before)


def side_by_side(actions, runs):
    """Each action's times in ms. They take turns, so that a busy moment hits them all."""
    times = {name: [] for name in actions}
    for _ in range(runs):
        for name, action in actions.items():
            start = time.perf_counter()
            action()
            times[name].append((time.perf_counter() - start) * 1000)
    return times


def p50(times):
    return statistics.median(times)


def p95(times):
    return sorted(times)[int(len(times) * 0.95)]


def peak_megabytes(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def report(measure, value, unit="", target=""):
    shown = f"{value:,.3g}" if isinstance(value, float) and value < 100 else f"{value:,.0f}"
    print(f"| {measure} | {shown} {unit} | {target} |", flush=True)
