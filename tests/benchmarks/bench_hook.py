"""The hook as a whole process, installed from a wheel, with 200 anchors, for every agent."""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv
from functools import partial
from itertools import count

from harness import p50, report, scratch, side_by_side

from anchorwatch.agents.hooks.adapters import AGENTS
from anchorwatch.drift.authoring.declaring import store_anchor
from anchorwatch.drift.guard.journal import recent_failures
from support import CHECKOUT, TOOLS, Repo
from support.hook_events import Events

ANCHORS, RUNS = 200, 40
BANNED = [f"banned_library_{number}" for number in range(ANCHORS)]
SOURCE = "import os\n\n\n" + "".join(
    f'def step_{n}(path):\n    """Step {n}."""\n    return os.path.join(path, "{n}")\n\n\n'
    for n in range(40)
)
EDITS = {"no hit": "import os\nimport sys", "denial": f"import os\nimport {BANNED[117]}"}
TARGETS = {"no hit": "at most 1.25", "denial": "at most 1.8"}


def install_mneme():
    folder = TOOLS / "mneme"
    if not (folder / "bin/mneme-hook").exists():
        venv.create(folder, with_pip=True, symlinks=True)
        subprocess.run([folder / "bin/pip", "install", "-q", "mneme-hq==0.10.0"], check=True)
    return folder / "bin/mneme-hook"


def install_wheel(folder):
    """A new environment with our wheel. It borrows the other libraries, but no start-up files."""
    junk = shutil.ignore_patterns(".*", "build", "*.egg-info", "node_modules", "__pycache__")
    source = shutil.copytree(CHECKOUT, folder / "source", ignore=junk)
    pip, offline = [sys.executable, "-m", "pip", "-q"], ["--no-deps", "--no-index"]
    build = ["wheel", *offline, "--no-build-isolation", "-w", folder, source]
    subprocess.run([*pip, *build], check=True)
    venv.create(folder / "venv", symlinks=True)
    install = ["--python", folder / "venv/bin/python", "install", *offline]
    subprocess.run([*pip, *install, *folder.glob("*.whl")], check=True)
    [packages] = folder.glob("venv/lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "venv/bin"


def make_project(folder):
    repo, decisions = Repo.create(folder, {"src/app.py": SOURCE}), []
    for number, term in enumerate(BANNED):
        statement = f"Library {number} is not used"
        fields = {"statement": statement, "violation_signal": [term], "gate": "hard"}
        scope = {"affects": [f"package_{number % 20}/**"]} if number % 2 == 0 else {}
        store_anchor(repo.project, fields | scope, "tester")
        rule = {"type": "FORBID_LITERAL", "value": term}
        decisions.append({"id": f"d{number}", "decision": statement, "rules": [rule]})
    memory = {"meta": {"name": "app", "description": "app"}, "decisions": decisions}
    repo.write({".mneme/project_memory.json": json.dumps(memory)})
    return repo


def runner(command, repo, event, denies):
    calls = count()

    def run():
        data = json.dumps(event | {"tool_use_id": str(next(calls))}).encode()
        done = subprocess.run(command, cwd=repo.root, input=data, capture_output=True)
        assert (done.returncode == 2 or b'"deny"' in done.stdout) == denies, done

    return run


def main():
    mneme = install_mneme()
    with scratch() as folder:
        programs, repo = install_wheel(folder), make_project(folder / "project")
        timed = partial(runner, repo=repo)
        bare = [programs / "python", "-c", "import json, apsw"]
        actions = {"bare": timed(bare, event={}, denies=False)}
        for agent in AGENTS:
            hook = [programs / "anchorwatch", "hook", "--agent", agent]
            for case, new in EDITS.items():
                event = Events(agent, repo.root).edit("src/app.py", "import os", new)
                actions[agent, case] = timed(hook, event=event, denies=case == "denial")
                if agent == "claude":
                    actions["mneme-hook", case] = timed(
                        [mneme], event=event, denies=case == "denial"
                    )
        claude, hook = Events("claude", repo.root), [programs / "anchorwatch", "hook"]
        for case, command in {
            "command, no hit": "git status && make test",
            "command, denial": f"pip install {BANNED[117]}",
        }.items():
            event = claude.command(command)
            actions["claude", case] = timed(hook, event=event, denies="denial" in case)

        side_by_side(actions, 2)
        times = {name: p50(each) for name, each in side_by_side(actions, RUNS).items()}
        assert not recent_failures()
    floor = times.pop("bare")
    report('`python -c "import json, apsw"`', floor, "ms")
    for (who, case), median in times.items():
        target = TARGETS.get(case, "") if who in AGENTS else ""
        report(f"Hook, {who}, {case}", median / floor, f"times that ({median:.1f} ms)", target)


if __name__ == "__main__":
    main()
