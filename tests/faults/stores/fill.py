"""Fill a store through every feature, and keep it as this schema version's fixture.

Run it with `make store-fixture`. In a mount namespace of its own, /mnt is a scratch disk, so the
store holds no path of the machine that made it.
"""

import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

from anchorwatch.memory.store.connection import SCHEMA_VERSION
from support import Repo, scratch_environment
from support.doors import Doors
from support.everyday import FILES, ORIGIN
from support.faults import rows
from support.hook_events import Events
from support.model import model_folder
from support.transcripts import FORMATS

SCRATCH = Path("/mnt")


def fill_memories(doors, server):
    def remember(content, **fields):
        text = content if isinstance(content, str) else json.dumps(content)
        return server.call("remember", content=text, **fields)["memory_id"]

    remember("The deploy needs the VPN", tags=["ops"], thread_id="release", importance=0.95)
    remember("Ship the export by spring", layer="goal", entity_name="Shop", entity_kind="project")
    remember("認証トークンを更新する", layer="implementation", scope="global")
    remember("Flaky builds are tiring", layer="emotion")
    old = remember({"type": "decision", "what": "Orders live in CSV files"})
    remember({"type": "decision", "what": "Orders live in SQLite", "supersedes_id": old})
    for place, since in (("Oslo", "2025-01-01"), ("Lima", "2026-01-01")):
        fact = {"type": "fact", "subject": "shop", "predicate": "hosted in", "object": place}
        remember(fact, event_time=since)
    remember("Deploying the billing service with an in-place restart", outcome="failed")
    remember("Deployed billing service by switching blue and green", outcome="worked")
    for runner in ("ant", "bee", "zebra"):
        remember(f"The nightly build timed out on runner {runner}", entity_name="CI")
    server.call("forget", memory_id=remember("A note that was forgotten"))
    doors.run("remember", "Never run `npm publish` by hand", "--layer", "caveat")
    with doors.editor() as editor:
        editor.open("app.py")
        editor.command("addCaveat", uri=editor.uri("app.py"), line=3, text="Loading is slow")
    server.call("recall", query="deploy")
    doors.run("consolidate", "--min-age-days", "0")


def fill_anchors(doors, server, repo):
    def resolve(name, action, **more):
        server.call("resolve_drift", anchor_id=name, action=action, rationale="Agreed", **more)

    repo.commit({"old.py": "import shelve\nimport marshal\nimport imp\n"})
    for term in ("pickle", "shelve", "marshal", "imp", "telnetlib"):
        doors.run("declare", f"No {term}", "--name", term, "--signal", term)
    pattern = {"pattern": "print($A)", "language": "python", "rewrite": "log($A)"}
    server.call("declare_anchor", name="logging", statement="Log", scope="global", **pattern)
    doors.run("check", status=1)
    resolve("pickle", "harden")
    resolve("shelve", "acknowledge", review_after="2999-01-01")
    resolve("marshal", "dismiss")
    resolve("telnetlib", "supersede", superseded_by="pickle")
    repo.commit({"old.py": "import shelve\nimport marshal\n"})
    resolve("imp", "fix")
    proposals = [{"statement": "Prices are whole cents"}, {"statement": "Tabs everywhere"}]
    server.call("flag_proposals", proposals=proposals)
    server.call("resolve_proposal", candidate_id=2, verdict="dismiss", rationale="No")


def fill_history(doors):
    for agent, transcript in FORMATS.items():
        session = transcript(SCRATCH / f"{agent}.jsonl", doors.root)
        session.prompt(f"Load from the cache of {agent}").edit("app.py", "return 0", "return 1")
        session.reply("Shall I save too?").prompt("yes").edit("src/store.py")
        if agent == "claude-code":
            doors.hook(
                Events("claude", doors.root).event("Stop", transcript_path=str(session.path))
            )
        else:
            doors.run("import", session.path)


def main():
    if sys.argv[1:] != ["inside"]:
        private = ["unshare", "--map-root-user", "--mount", "--net"]
        os.execvp("unshare", [*private, sys.executable, "-P", __file__, "inside"])
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", SCRATCH], check=True)
    environment = scratch_environment() | {"HOME": f"{SCRATCH}/home"}
    (SCRATCH / "model").symlink_to(model_folder())
    os.environ.clear()
    os.environ.update(environment, ANCHORWATCH_MODEL=f"{SCRATCH}/model")
    repo = Repo.create(SCRATCH / "shop", FILES)
    repo.git("remote", "add", "origin", ORIGIN)
    doors = Doors(repo.root)
    with doors.server() as server:
        fill_memories(doors, server)
        fill_anchors(doors, server, repo)
    fill_history(doors)
    rows(f"VACUUM INTO '{SCRATCH}/copy.db'")
    packed = gzip.compress((SCRATCH / "copy.db").read_bytes(), mtime=0)
    Path(__file__).with_name(f"v{SCHEMA_VERSION}.db.gz").write_bytes(packed)


if __name__ == "__main__":
    main()
