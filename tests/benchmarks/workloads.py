"""Anchors and maps of any size, made to fit a real code base."""

import re
from itertools import cycle, islice

import yaml


def write_anchors(repo, used, count):
    """One term that the code does use, and the rest that it does not, as real bans are."""
    terms = [used, *(f"retired_{number}" for number in range(1, count))]
    anchors = [
        {"name": f"rule-{number}", "statement": f"No {term}", "violation_signal": [term]}
        for number, term in enumerate(terms)
    ]
    anchors[0]["replacement"] = "replaced"
    paths = cycle(repo.git("ls-files", "*.py", "*.js").splitlines()[::7])
    for number, anchor in enumerate(anchors[1::5]):  # A fifth have a scope of their own.
        folder, _, name = next(paths).rpartition("/")
        anchor["affects"] = [f"{folder}/**" if number % 4 else f"**/{name}"]
    repo.commit({".anchorwatch/anchors.yaml": _dump({"anchors": anchors})})


def write_map(repo, folder, count):
    """Each node has a check on one file, one that stops at a hit, and two that read everything.

    Gives the first node's file and class.
    """
    classes = [
        (path, name)
        for path in repo.git("ls-files", f"{folder}/*.py", f"{folder}/*.js").split()
        for name in re.findall(r"^class (\w+)", (repo.root / path).read_text(), re.MULTILINE)
    ]
    chosen = islice(cycle(classes[:: len(classes) // count or 1]), count)
    nodes = []
    for index, (path, name) in enumerate(chosen):
        checks = [
            {"kind": "regex_present", "path": path, "pattern": rf"class\s+{name}"},
            {"kind": "signal_present", "dir": folder, "signal": [name]},
            {"kind": "signal_absent", "dir": ".", "signal": [f"legacy_{name}", f"--old-{index}"]},
            {"kind": "regex_absent", "dir": ".", "pattern": rf"def old_{name}_\w+\("},
        ]
        nodes.append({"id": f"n{index}", "stage": "adopt", "reality": {"checks": checks}})
    edges = [{"from": f"n{i}", "to": f"n{i + 1}", "type": "realizes"} for i in range(count - 1)]
    repo.commit({"map.yaml": _dump({"nodes": nodes, "edges": edges})})
    return classes[0]


def _dump(document):
    return yaml.dump(document, Dumper=yaml.CSafeDumper, sort_keys=False)
