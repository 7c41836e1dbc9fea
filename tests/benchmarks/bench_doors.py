"""Each everyday command and tool, on a small project and on Django with 1,000 anchors."""

import asyncio
import json
import os
import subprocess
import sys
import time
from functools import partial

from harness import django, p50, report, scratch, side_by_side

from support import EXECUTABLE, Repo
from support.model import model_folder

RUNS = 5
FILE = "django/utils/html.py"
COMMANDS = [
    ["--version"],
    ["anchors"],
    ["check", FILE],
    ["check", "--since", "HEAD"],
    ["status"],
    ["try", "-s", "pickle", "-n", "0"],
    ["remember", "Escape before joining", "--force"],
    ["recall"],
    ["recall", "escaping"],
    ["why", f"{FILE}::escape"],
    ["stats"],
    ["hot"],
    ["facts"],
]
TOOLS = {
    "drift_status": {},
    "check_decision": {"anchor_id": "rule-0"},
    "check_change": {"path": FILE, "content": "import pickle\n"},
    "declare_anchor": {"statement": "No marshal", "violation_signal": ["marshal"]},
    "resolve_drift": {"anchor_id": "rule-0", "action": "fix"},
    "recall_file": {"path_substring": FILE},
    "read_smart": {"path": FILE},
    "list_entities": {},
    "dream": {},
}


def prepare(repo, count):
    terms = ["pickle", *(f"retired_{number}" for number in range(1, count))]
    anchors = [
        {"name": f"rule-{number}", "statement": f"No {term}", "violation_signal": [term]}
        for number, term in enumerate(terms)
    ]
    repo.commit({".anchorwatch/anchors.yaml": json.dumps({"anchors": anchors})})
    time.sleep(2)  # Younger files are never taken from the cache.


def time_commands(label, repo):
    def run(words):
        done = subprocess.run([EXECUTABLE, *words], cwd=repo.root, capture_output=True)
        assert done.returncode in (0, 1) and done.stdout, done

    actions = {" ".join(words): partial(run, words) for words in COMMANDS}
    for name, times in side_by_side(actions, RUNS).items():
        report(f"{label}: `anchorwatch {name}`", p50(times), "ms")


async def time_tools(label, repo):
    async with repo.mcp() as agent:
        for tool, arguments in TOOLS.items():
            times = []
            for _ in range(RUNS):
                start = time.perf_counter()
                await agent.text(tool, **arguments)
                times.append((time.perf_counter() - start) * 1000)
            report(f"{label}: MCP `{tool}`", p50(times), "ms")


def main():
    with scratch() as folder:
        os.environ["ANCHORWATCH_MODEL"] = model_folder()
        bare = partial(subprocess.run, [sys.executable, "-c", "pass"], check=True)
        report("Python's start", p50(side_by_side({"bare": bare}, RUNS)["bare"]), "ms")
        large = django(folder / "django")
        small = Repo.create(folder / "small", {FILE: (large.root / FILE).read_bytes()})
        for label, repo, count in (("One file", small, 10), ("Django", large, 1000)):
            prepare(repo, count)
            time_commands(label, repo)
            asyncio.run(time_tools(label, repo))


if __name__ == "__main__":
    main()
