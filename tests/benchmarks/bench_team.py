"""The team server with 100,000 memories: a lone client, 32 at once, and 32 beside writers.

The clients share the machine with the server. Each keeps one connection and never pauses.
"""

import itertools
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
from bench_recall import TARGETS, fill, new_project, stores
from harness import p50, p95, peak_megabytes, report, scratch

from anchorwatch.agents.team.tokens import brain_path, create_token
from anchorwatch.memory.recall.embedding import current_embedder
from anchorwatch.memory.store.connection import Settings
from anchorwatch.memory.upkeep.daily import keep_store_up
from support.model import model_folder
from support.team import TeamServer

MEMORIES = 100_000
CLIENTS = 32
WRITERS = 4
SECONDS = 15
# A busy person's agents, and the share of the server's rate that leaves room for bursts.
RECALLS_A_MINUTE = 6
LOAD = 0.5


def drive(server, token, path, bodies, seconds):
    """The times in ms of one client's calls that succeeded, and how many did not."""
    times, errors, end = [], 0, time.perf_counter() + seconds
    with closing(server.connection()) as connection:
        while (start := time.perf_counter()) < end:
            if server.request(path, token, next(bodies), connection).status == 200:
                times.append((time.perf_counter() - start) * 1000)
            else:
                errors += 1
    return times, errors


def load(server, clients):
    """Run (token, path, bodies) clients at once. For each path: its rate, times and errors."""
    start = time.perf_counter()
    with ThreadPoolExecutor(len(clients)) as pool:
        results = list(pool.map(lambda client: drive(server, *client, SECONDS), clients))
    elapsed, by_path = time.perf_counter() - start, {}
    for path in {path for _, path, _ in clients}:
        own = [result for client, result in zip(clients, results, strict=True) if client[1] == path]
        times = [one for some, _ in own for one in some]
        by_path[path] = (len(times) / elapsed, times, sum(errors for _, errors in own))
    return by_path


def endless(field, texts, seed):
    return itertools.cycle({field: text} for text in random.Random(seed).sample(texts, len(texts)))


def cpu_seconds(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def main(folder):
    everything = [store for name in TARGETS for store in stores(name)]
    texts = [memory["text"] for store in everything for memory in store["memories"]]
    queries = [query["query"] for store in everything for query in store["queries"]]
    repo = new_project(folder)
    Settings.path = brain_path("memory.db")
    fill(repo, MEMORIES, texts, np.array([current_embedder()[0].embed(text) for text in texts]))
    keep_store_up(3600, "tester")  # so that the day's backup is not taken during the run
    tokens = [create_token(f"person{number}") for number in range(CLIENTS)]
    readers = [(one, "/v1/recall", endless("query", queries, n)) for n, one in enumerate(tokens)]
    writers = [(tokens[n], "/v1/remember", endless("text", texts, n)) for n in range(WRITERS)]
    options = ("--writes-per-minute", "1000000")
    with TeamServer(os.environ["HOME"], *options, ANCHORWATCH_MODEL=model_folder()) as server:
        _, times, errors = load(server, readers[:1])["/v1/recall"]
        report("Team recall p50, a lone client", p50(times), "ms")
        report("Team recall p95, a lone client", p95(times), "ms", "under 50")
        before = cpu_seconds(server.process.pid)
        rate, times, more = load(server, readers)["/v1/recall"]
        report(f"Team recalls, {CLIENTS} clients", rate, "a second", "60 or more")
        report(f"Team recall p95, {CLIENTS} clients", p95(times), "ms")
        spent = cpu_seconds(server.process.pid) - before
        report("The server's CPU time for a recall", spent * 1000 / len(times), "ms")
        mixed = load(server, readers + writers)
        for path, (each_rate, times, failed) in sorted(mixed.items()):
            beside = f"`{path}`, {CLIENTS} readers and {WRITERS} writers"
            report(beside, each_rate, "a second")
            report(f"p95 of {beside}", p95(times), "ms")
            errors += failed
        report("Team server errors", errors + more, target="0")
        report("The team server's peak memory", peak_megabytes(server.process.pid), "MB")
    people = int(mixed["/v1/recall"][0] * LOAD * 60 / RECALLS_A_MINUTE)
    report(f"People at {RECALLS_A_MINUTE} recalls a minute each, at {LOAD:.0%} load", people)


if __name__ == "__main__":
    with scratch() as folder:
        main(folder)
