"""Progress bars. They go to standard error, so that `--json` stays clean."""

from collections.abc import Iterator

from rich.console import Console
from rich.progress import Progress


def show_vectors(batches: Iterator[int], total: int) -> None:
    with Progress(console=Console(stderr=True)) as progress:
        task = progress.add_task("Making vectors", total=total)
        for count in batches:
            progress.advance(task, count)
