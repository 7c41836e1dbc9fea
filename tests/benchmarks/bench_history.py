"""A symbol's history in a repository of 5,000 commits, and caveats in a store of 100,000."""

import json
import subprocess
import time

from harness import p50, p95, report, scratch, side_by_side

from anchorwatch.memory.caveats.lookup import caveats_for_command, caveats_for_file
from anchorwatch.memory.caveats.placing import place_caveats
from anchorwatch.memory.history.edits import record_edit
from anchorwatch.memory.history.timelines import symbol_timeline, symbols_with_history
from anchorwatch.memory.history.touching import saved_source
from anchorwatch.memory.memories.drafts import Draft
from anchorwatch.memory.memories.storing import insert_memories
from anchorwatch.memory.store.database import writing
from anchorwatch.source.symbols import find_symbol, symbols_in
from support import Repo

COMMITS, FILES, MEMORIES, CAVEATS, EDITS = 5000, 20, 100_000, 5000, 1000
LARGE, FUNCTIONS = "src/large.py", 640  # ten lines each; every fifth commit changes this file


def function(number, version):
    body = "".join(f"    value = step_{number}_{line}(value)\n" for line in range(6))
    return f"def function_{number}(value):\n{body}    return value + {version}\n\n\n"


def build_repository(folder):
    repo = Repo.create(folder)
    sizes = {LARGE: FUNCTIONS} | {f"src/module_{number}.py": 20 for number in range(FILES)}
    files = {path: [function(n, 0) for n in range(size)] for path, size in sizes.items()}
    importer = subprocess.Popen(
        ["git", "fast-import", "--quiet"], cwd=folder, stdin=subprocess.PIPE
    )
    for commit in range(COMMITS):
        path = LARGE if commit % 5 == 0 else f"src/module_{commit // 5 % FILES}.py"
        number = commit // 5 * 7 % len(files[path])
        files[path][number] = function(number, commit)
        stream = (
            "commit refs/heads/main\ncommitter tester <tester@example.com>"
            f" {1_700_000_000 + commit} +0000\ndata <<END\nChange {commit}\nEND\n"
        )
        for changed in [path] if commit else files:
            stream += f"M 644 inline {changed}\ndata <<END\n{''.join(files[changed])}END\n"
        importer.stdin.write(stream.encode())
    importer.communicate()
    repo.git("reset", "-q", "--hard")
    return repo


def fill_store(project):
    drafts = [Draft(f"Note {number} on the build", "goal") for number in range(MEMORIES - CAVEATS)]
    for number in range(CAVEATS):
        place = f"{LARGE}::function_{number}" if number < 20 else f"src/other_{number}.py::main"
        content = {"what": f"Build before `npm run task{number}`", "affects": [place]}
        drafts.append(Draft(json.dumps(content), "caveat"))
    with writing():
        ids = insert_memories(project.register(), drafts, "tester")
        for number in range(EDITS):
            line = f"value = step_{number % 40}_1(value)"
            edit = {"key": str(number), "path": LARGE, "session": "s", "agent": "codex"}
            changes = [("value = 1", line)]
            record_edit(project, **edit, time=time.time(), intent_id=ids[number], changes=changes)


def main():
    with scratch() as folder:
        repo = build_repository(folder / "project")
        project = repo.project
        fill_store(project)
        for name, path in (("200-line", "src/module_1.py"), ("6,400-line", LARGE)):
            actions = {"why": lambda path=path: repo.json("why", f"{path}::function_7")}
            commits = int(repo.git("rev-list", "--count", "HEAD", "--", path))
            subject = f"`why`, {name} file with {commits:,} commits"
            report(f"{subject}, first time", side_by_side(actions, 1)["why"][0], "ms")
            actions["git"] = lambda path=path: repo.git("log", "-s", f"-L:function_7(:{path}")
            times = side_by_side(actions, 5)
            report(f"{subject}, again", p50(times["why"]), "ms")
            report("`git log -L` for the same function", p50(times["git"]), "ms")

        buffer = saved_source(project.checkout, LARGE).edited(0, 0, b"import os\n")
        symbol = find_symbol(symbols_in(buffer), "function_7")
        command = [["npm", "run", "task7"]]
        actions = {
            "A symbol's timeline in an unsaved buffer": lambda: (
                symbol_timeline(project, buffer, symbol).intents
            ),
            "Symbols with history": lambda: symbols_with_history(project, buffer),
            "Placing 20 caveats": lambda: place_caveats(project, buffer),
            "Caveats of a file": lambda: caveats_for_file(project, "src/other_99.py"),
            "Caveats of a command": lambda: caveats_for_command(project, command),
        }
        assert all(action() for action in actions.values())
        for name, times in side_by_side(actions, 100).items():
            report(f"{name}, warm p95", p95(times), "ms", "under 20 ms" * ("timeline" in name))


if __name__ == "__main__":
    main()
