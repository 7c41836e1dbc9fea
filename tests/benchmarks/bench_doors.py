"""Each command and tool for anchors and the map: small, usual and at ten times the usual size.

Name projects (small, django, three) to time only those.
"""

import asyncio
import os
import subprocess
import sys
import time
from functools import partial
from itertools import count
from typing import NamedTuple

from harness import django, p50, report, scratch, side_by_side, source_of
from workloads import write_anchors, write_map

from support import EXECUTABLE, Repo

RUNS = 5
ENOUGH_MS = 1500  # a slow door gets fewer runs
COMMITS = 50  # as many as `try` reads by default
USUAL, TENFOLD = (1000, 50), (10_000, 500)  # anchors, and nodes of four checks each
NUMBERS = count()


class Code(NamedTuple):
    repo: Repo
    folder: str  # of the product's code
    term: str  # which the code uses
    notes: str  # a file for the benchmark's own edits


class Timer:
    def __init__(self, label, repo):
        self.label, self.repo = label, repo

    def run(self, words):
        done = subprocess.run([EXECUTABLE, *words], cwd=self.repo.root, capture_output=True)
        assert done.returncode in (0, 1) and done.stdout and b"Traceback" not in done.stderr, done

    def command(self, line, before="", edit=None, **places):
        """Each `#` is a new number for each run. `before` and `edit` are not timed."""
        times = []
        for number in _runs(times):
            if before:
                self.run(before.replace("#", number).split())
            self.repo.write(edit or {})
            start = time.perf_counter()
            self.run([places.get(word, word) for word in line.replace("#", number).split()])
            times.append((time.perf_counter() - start) * 1000)
        report(f"{self.label}: `{line}`", p50(times), "ms")

    async def tool(self, agent, name, case="", **arguments):
        times = []
        for number in _runs(times):
            given = {key: value.replace("#", number) for key, value in arguments.items()}
            if term := given.get("violation_signal"):
                given["violation_signal"] = [term]
            start = time.perf_counter()
            await agent.text(name, **given)
            times.append((time.perf_counter() - start) * 1000)
        report(f"{self.label}: MCP `{name}` {case}".strip(), p50(times), "ms")


def _runs(times):
    while len(times) < RUNS and sum(times) < ENOUGH_MS:
        yield str(next(NUMBERS))


def time_drift(timer, code, file):
    command, violation = timer.command, {code.notes: f"kept = {code.term}\n"}
    for line in ("anchors", "status", "status rule-0", "status --all", "check", "check FILE"):
        command(line, FILE=file)
    command("check --format sarif")
    command("try -s tried_#")
    command("suggest")
    command("check --since HEAD", edit=violation)
    code.repo.git("add", code.notes)
    command("check --staged")
    command("check --fix FILE", edit=violation, FILE=code.notes)
    command("declare New --name new-# -s new_#")
    command("resolve rule-0 acknowledge")
    command("resolve rule-0 reopen", before="resolve rule-0 acknowledge")


def time_map(timer, file, name):
    for line in ("where FILE", "where TOPIC", "where", "affects n0", "affects --since HEAD"):
        timer.command(f"map {line}", FILE=file, TOPIC=f"the {name} class")
    for line in ("explain n0", "status", "next", "reconcile", "inspect", "blueprint"):
        timer.command(f"map {line}")
    timer.command("map init --force --file DRAFT", DRAFT=f"{timer.repo.root}/draft.yaml")
    timer.command("report")


async def time_tools(timer, code, file, name):
    async with code.repo.mcp() as agent:
        await agent.text("drift_status")
        tool = partial(timer.tool, agent)
        await tool("drift_status")
        await tool("drift_status", "of all projects", scope="all")
        await tool("check_decision", anchor_id="rule-0")
        await tool("check_change", path=file, content=f"kept = {code.term}\n")
        await tool("declare_anchor", statement="No tool_#", violation_signal="tool_#")
        await tool("resolve_drift", "fix", anchor_id="rule-0", action="fix")
        await tool("resolve_drift", "acknowledge", anchor_id="rule-0", action="acknowledge")
        await tool("where_am_i", "a file", path=file)
        await tool("where_am_i", "a topic", query=f"the {name} class")
        await tool("where_am_i", "recent edits")
        await tool("dream")


def time_project(title, code, sizes):
    repo = code.repo
    repo.commit({"AGENTS.md": "Never use `left_pad`.\n", "used" + code.notes: code.term})
    for number in range(COMMITS):
        repo.commit({code.notes: f"step = {number}\n"})
    for anchors, nodes in sizes:
        os.environ["ANCHORWATCH_HOME"] = f"{repo.root}-{anchors}"
        repo.git("reset", "-q", "--hard")
        repo.git("clean", "-qfd")
        write_anchors(repo, code.term, anchors)
        file, name = write_map(repo, code.folder, nodes)
        time.sleep(2)  # Younger files are never taken from the cache.
        timer = Timer(f"{title}, {anchors:,} anchors, {nodes} nodes", repo)
        for line in ("remember Begun", "status", "map where n0"):  # a store, and warm caches
            timer.run(line.split())
        time_drift(timer, code, file)
        with open(repo.root / file, "a") as edited:
            edited.write("\n")
        time_map(timer, file, name)
        asyncio.run(time_tools(timer, code, file, name))
        timer.command("share own-#", before="declare Own --name own-# -s own_#")


def main(wanted):
    with scratch() as folder:
        bare = partial(subprocess.run, [sys.executable, "-c", "pass"], check=True)
        report("Python's start", p50(side_by_side({"bare": bare}, RUNS)["bare"]), "ms")
        if "small" in wanted:
            repo = Repo.create(folder / "small", {"src/shop.py": "class Shop:\n    pass\n"})
            time_project("Small", Code(repo, "src", "pickle", "notes.py"), [(10, 5)])
        if "django" in wanted:
            code = Code(django(folder / "django"), "django", "pickle", "notes.py")
            time_project("Django", code, [USUAL, TENFOLD])
        if "three" in wanted:
            repo = source_of("three@0.170.0", folder / "three")
            time_project("three.js", Code(repo, "src", "fetch", "notes.js"), [USUAL, TENFOLD])


if __name__ == "__main__":
    main(sys.argv[1:] or ["small", "django", "three"])
