"""The map on Django's source, through the real command: 200 checks on 50 nodes."""

import json
import subprocess
import sys

from harness import django, p50, report, scratch, side_by_side

from anchorwatch.drift.authoring.declaring import store_anchor
from anchorwatch.memory.store.database import writing

NODES = 50
RUNS = 9


def write_map(repo):
    """Each node has a check on one file, one that stops at a hit, and two that read everything."""
    files = [path for path in repo.git("ls-files", "django/*.py").split() if "locale" not in path]
    files = [path for path in files if b"\nclass " in (repo.root / path).read_bytes()]
    nodes = []
    for index, path in enumerate(files[:: len(files) // NODES][:NODES]):
        text = (repo.root / path).read_text()
        name = text.partition("\nclass ")[2].partition(":")[0].partition("(")[0]
        checks = [
            {"kind": "regex_present", "path": path, "pattern": rf"class\s+{name}"},
            {"kind": "signal_present", "dir": "django", "signal": [name]},
            {"kind": "signal_absent", "dir": ".", "signal": [f"legacy_{name}", f"--old-{index}"]},
            {"kind": "regex_absent", "dir": ".", "pattern": rf"def old_{name}_\w+\("},
        ]
        nodes.append({"id": f"n{index}", "stage": "adopt", "reality": {"checks": checks}})
    edges = [{"from": f"n{i}", "to": f"n{i + 1}", "type": "realizes"} for i in range(NODES - 1)]
    repo.commit({"map.yaml": json.dumps({"nodes": nodes, "edges": edges}, indent=1)})
    return nodes[0]["reality"]["checks"][0]["path"]


def main():
    with scratch() as folder:
        repo = django(folder / "django")
        path = write_map(repo)
        verdicts = [node["live_verdict"] for node in repo.json("map", "reconcile")["nodes"]]
        assert verdicts == ["convergence"] * NODES
        with writing():
            for index in range(300):
                fields = {"statement": f"Rule {index}", "violation_signal": [f"banned_{index}"]}
                store_anchor(repo.project, fields, "bench")
        commands = {
            "map where FILE": (["map", "where", path], "200 ms"),
            "map where TOPIC": (["map", "where", "app config"], "200 ms"),
            "map where, from recent edits": (["map", "where"], "200 ms"),
            "map reconcile, 200 checks on Django": (["map", "reconcile"], "1,000 ms"),
            "map affects --since HEAD": (["map", "affects", "--since", "HEAD"], ""),
            "report, that map and 300 anchors": (["report"], ""),
        }
        repo.write({"docs/note.txt": "An uncommitted file"})
        actions = {name: lambda a=given: repo.run(*a) for name, (given, _) in commands.items()}
        actions["Python's start, for scale"] = lambda: subprocess.run([sys.executable, "-c", ""])
        for name, times in side_by_side(actions, RUNS).items():
            report(f"{name}, p50", p50(times), "ms", commands.get(name, ("", ""))[1])


if __name__ == "__main__":
    main()
