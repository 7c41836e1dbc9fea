"""Import speed and memory, and the stop hook after one more turn on a 100 MB transcript."""

import json
import os
import subprocess
import sys
import time

from harness import p50, p95, report, scratch

from anchorwatch.memory.store.connection import disconnect
from support import EXECUTABLE, Repo
from support.transcripts import FORMATS, ClaudeTranscript, captured

MEGABYTE = 1_000_000
FILES = 40
STOP_EVENTS = {"claude-code": "Stop", "codex": "Stop", "gemini": "AfterAgent"}


def function(number, value=0):
    return (
        f"def handle_{number}(request):\n"
        f'    """Answer request {number}."""\n'
        f"    limit = request.limits[{number}] + {value}\n"
        "    rows = [row for row in request.rows if row.is_visible]\n"
        "    return sorted(rows)[:limit]\n\n\n"
    )


MODULE = "".join(map(function, range(60)))  # 420 lines


def add_turn(transcript, turn):
    """About 100 KB with two edits. Recorded sessions have an edit in every 25 to 100 KB."""
    transcript.prompt(f"Raise the limit of handler {turn}, since the export is cut short")
    for _ in range(6):
        transcript.reply("I will read the handler, then its callers. " * 5).read(MODULE)
    for number in (turn % 60, (turn + 7) % 60):
        more = {"originalFile": MODULE} if isinstance(transcript, ClaudeTranscript) else {}
        path = f"src/module_{(turn + number) % FILES}.py"
        transcript.edit(path, function(number), function(number, turn + 1), **more)
    transcript.reply("The limit is raised.")


def grow(transcript, megabytes):
    turns = 0
    while transcript.path.stat().st_size < megabytes * MEGABYTE:
        add_turn(transcript, turns)
        turns += 1
    return turns


def timed_import(transcript, repo):
    """Megabytes a second, and the process's peak memory."""
    start = time.perf_counter()
    command = [EXECUTABLE, "import", transcript.path]
    process = subprocess.Popen(command, cwd=repo.root, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    speed = transcript.path.stat().st_size / MEGABYTE / (time.perf_counter() - start)
    return speed, usage.ru_maxrss / 1024


def stop_hook_times(agent, transcript, repo, turns):
    event = {
        "hook_event_name": STOP_EVENTS[agent],
        "session_id": transcript.session,
        "transcript_path": str(transcript.path),
        "cwd": str(repo.root),
    }
    times = []
    for turn in turns:
        add_turn(transcript, turn)
        start = time.perf_counter()
        repo.run("hook", "--agent", agent.removesuffix("-code"), stdin=json.dumps(event))
        times.append((time.perf_counter() - start) * 1000)
    return times


def measure(agent, megabytes):
    with scratch() as folder:
        repo = Repo.create(folder / "shop", {f"src/module_{n}.py": MODULE for n in range(FILES)})
        small = FORMATS[agent](folder / "small.jsonl", repo.root)
        large = FORMATS[agent](folder / "large.jsonl", repo.root)
        small_turns, turns = grow(small, megabytes / 5), grow(large, megabytes)
        _, small_peak = timed_import(small, repo)
        speed, peak = timed_import(large, repo)
        times = stop_hook_times(agent, large, repo, range(turns, turns + 20))
        assert len(captured()) == 2 * (small_turns + turns + len(times))
        disconnect()
    report(f"{agent}: import of {megabytes} MB", speed, "MB/s", "20 or more")
    report(f"{agent}: peak memory for {megabytes / 5:g} MB", small_peak, "MB")
    report(f"{agent}: peak memory for {megabytes} MB", peak, "MB", "constant")
    report(f"{agent}: stop hook after one more turn, median", p50(times), "ms", "under 150")
    report(f"{agent}: stop hook after one more turn, p95", p95(times), "ms")


if __name__ == "__main__":
    for name in FORMATS:
        measure(name, int(sys.argv[1]) if sys.argv[1:] else 100)
