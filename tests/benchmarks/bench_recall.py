"""Recall through MCP with the default settings: what it finds, and how fast.

    bench_recall.py [quality] [speed]

The baseline is a trigram FTS5 OR query plus a LIKE scan, called directly, so it pays for no MCP.
"""

import asyncio
import json
import os
import random
import statistics
import sys
import time
from pathlib import Path

import apsw
import numpy as np
from harness import p50, p95, peak_megabytes, report, scratch

from anchorwatch.memory.memories.drafts import Draft
from anchorwatch.memory.memories.storing import insert_memories
from anchorwatch.memory.recall.by_meaning import current_embedder
from anchorwatch.memory.recall.vectors import vector_bytes
from anchorwatch.memory.store.connection import connect
from anchorwatch.memory.store.database import writing
from support import Repo, shared_data
from support.model import model_folder

TARGETS = {"locomo": 0.74, "bugs": 0.79}
SPEEDUPS = {10_000: 2, 100_000: 5}
TIMED_CALLS = 150


def stores(name):
    return json.loads(shared_data(f"recall-{name}.json").read_text())


def new_project(folder):
    os.environ["ANCHORWATCH_MODEL"] = model_folder()
    return Repo.create(folder / "project", {"README.md": "A project"})


async def found_shares(store):
    with scratch() as folder:
        async with new_project(folder).mcp() as agent:
            ids = {}
            for memory in store["memories"]:
                # A few texts occur twice, and each copy needs an id of its own to be scored.
                fields = {"content": memory["text"], "thread_id": memory.get("thread")}
                kept = await agent.call("remember", force=True, **fields)
                ids[memory["id"]] = kept["memory_id"]
            shares = []
            for query in store["queries"]:
                answer = await agent.call("recall", query=query["query"])
                excluded = ids.get(query.get("exclude"))
                first = [one["id"] for one in answer["memories"] if one["id"] != excluded][:10]
                shares.append(statistics.mean(ids.get(one) in first for one in query["relevant"]))
            return shares


async def quality():
    for name, target in TARGETS.items():
        shares = [share for store in stores(name) for share in await found_shares(store)]
        measure = f"Recall@10, {name} ({len(shares)} queries)"
        report(measure, float(statistics.mean(shares)), target=f"{target} or more")


class Baseline:
    def __init__(self, path, texts):
        self.connection = apsw.Connection(str(path))
        with self.connection:
            self.connection.execute(
                "CREATE TABLE note (content TEXT);"
                "CREATE VIRTUAL TABLE words USING fts5(content, content=note, tokenize=trigram)"
            )
            self.connection.executemany("INSERT INTO note VALUES (?)", zip(texts))
            self.connection.execute("INSERT INTO words (words) VALUES ('rebuild')")

    def recall(self, query):
        words = [word for word in query.replace('"', " ").split() if len(word) >= 3]
        match = " OR ".join(f'"{word}"' for word in words)
        ranked = "SELECT rowid, content FROM words WHERE words MATCH ? ORDER BY rank LIMIT 50"
        scan = "SELECT rowid, content FROM note WHERE content LIKE ? LIMIT 50"
        return [
            *self.connection.execute(ranked, (match,)),
            *self.connection.execute(scan, (f"%{query}%",)),
        ]


def fill(repo, size, texts, vectors):
    """Each memory joins the halves of two real texts, and its vector is the sum of theirs.

    Embedding all of them would take minutes, and a search takes as long on either.
    """
    chance = random.Random(size)
    pairs = [chance.sample(range(len(texts)), 2) for _ in range(size)]
    halves = [
        (words[: len(words) // 2], words[len(words) // 2 :]) for words in map(str.split, texts)
    ]
    contents = [" ".join(halves[a][0] + halves[b][1]) for a, b in pairs]
    drafts = (Draft(text, thread_id=f"thread {i // 20}") for i, text in enumerate(contents))
    key = current_embedder()[0].key
    with writing():
        ids = insert_memories(repo.project.register(), drafts, "tester")
        blobs = (vector_bytes(vectors[a] + vectors[b]) for a, b in pairs)
        rows = ((memory_id, key, blob) for memory_id, blob in zip(ids, blobs, strict=True))
        connect().executemany("INSERT INTO memory_vector VALUES (?, ?, ?)", rows)
    return contents


async def timed(call):
    start = time.perf_counter()
    await call
    return (time.perf_counter() - start) * 1000


def server_pid():
    tasks = Path("/proc/self/task").iterdir()
    [pid] = [child for task in tasks for child in (task / "children").read_text().split()]
    return pid


async def speed():
    everything = [store for name in TARGETS for store in stores(name)]
    texts = [memory["text"] for store in everything for memory in store["memories"]]
    queries = [query["query"] for store in everything for query in store["queries"]]
    queries = random.Random(0).sample(queries, TIMED_CALLS)
    vectors = None
    for size, speedup in SPEEDUPS.items():
        with scratch() as folder:
            repo = new_project(folder)
            if vectors is None:
                vectors = np.array([current_embedder()[0].embed(text) for text in texts])
            baseline = Baseline(folder / "baseline.db", fill(repo, size, texts, vectors))

            async def ask_baseline(query, baseline=baseline):
                baseline.recall(query)

            async with repo.mcp() as agent:
                first = await timed(agent.text("recall", query="the first query loads the index"))
                ours, theirs, writes = [], [], []
                for query in queries:
                    ours.append(await timed(agent.text("recall", query=query)))
                    theirs.append(await timed(ask_baseline(query)))
                for text in texts[:: len(texts) // TIMED_CALLS]:
                    writes.append(await timed(agent.text("remember", content=text)))
                megabytes = peak_megabytes(server_pid())
        at = f"at {size:,} memories"
        report(f"`recall` p50 {at}", p50(ours), "ms")
        report(f"`recall` p95 {at}", p95(ours), "ms")
        report(f"Baseline p50 {at}", p50(theirs), "ms")
        report(
            f"Faster than the baseline {at}", p50(theirs) / p50(ours), "times", f"{speedup} or more"
        )
        report(f"A server's first `recall` {at}", first, "ms")
        report(f"`remember` p95 {at}", p95(writes), "ms", "under 10")
        report(f"The server's peak memory {at}", megabytes, "MB", "under 350")


if __name__ == "__main__":
    for part in (quality, speed):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            asyncio.run(part())
