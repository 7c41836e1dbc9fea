"""Import of one large transcript and of many small ones, and the stop hook after one more turn."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from harness import p50, p95, report, scratch

from anchorwatch.memory.store.connection import disconnect
from support import EXECUTABLE, Repo
from support.transcripts import FORMATS, ClaudeTranscript, captured

MEGABYTE = 1_000_000
FILES = 40
SESSIONS, SESSIONS_PER_PROJECT = 300, 15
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


def run_import(repo, *arguments):
    """Seconds, and the process's use of the machine."""
    start = time.perf_counter()
    command = [EXECUTABLE, "import", *arguments]
    process = subprocess.Popen(command, cwd=repo.root, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage


def timed_import(transcript, repo):
    """Megabytes a second, and the process's peak memory."""
    seconds, usage = run_import(repo, transcript.path)
    return transcript.path.stat().st_size / MEGABYTE / seconds, usage.ru_maxrss / 1024


def write_session(number, repo):
    """Three short turns, where the agent would keep them."""
    agent = list(FORMATS)[number % len(FORMATS)]
    path = {
        "claude-code": f".claude/projects/{repo.root.name}/{number}.jsonl",
        "codex": f".codex/sessions/2026/01/{number % 28}/rollout-{number}.jsonl",
        "gemini": f".gemini/tmp/{repo.root.name}/chats/session-{number}.jsonl",
    }[agent]
    transcript = FORMATS[agent](Path.home() / path, repo.root)
    if agent == "gemini":
        (transcript.path.parents[1] / ".project_root").write_text(str(repo.root))
    transcript.prompt(f"Why is export {number} cut short? From now on use limit_{number}.")
    for words in ("yes", f"Raise the limit of handler {number} as well"):
        transcript.reply("Shall I raise the limit?").prompt(words)
        old, new = function(number % 60), function(number % 60, len(words))
        transcript.edit("src/module.py", old, new)


def measure_many(sessions):
    """Projects grow with the sessions. Gives the processor's time for each session."""
    with scratch() as folder:
        for number in range(sessions):
            if number % SESSIONS_PER_PROJECT == 0:
                files = {"src/module.py": MODULE, "README": str(number)}
                repo = Repo.create(folder / f"project-{number}", files)
            write_session(number, repo)
        seconds, usage = run_import(repo, "--all")
        seconds_again, _ = run_import(repo, "--all")
        assert len(captured()) == 2 * sessions
        disconnect()
    subject = f"`import --all` of {sessions:,} small transcripts"
    report(subject, seconds, "s")
    report(f"{subject}, peak memory", usage.ru_maxrss / 1024, "MB")
    report(f"{subject}, again", seconds_again, "s")
    return (usage.ru_utime + usage.ru_stime) / sessions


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
    usual, tenfold = measure_many(SESSIONS), measure_many(10 * SESSIONS)
    report("Processor time for each transcript, at ten times as many", tenfold / usual, "×", "1")
