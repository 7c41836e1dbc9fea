"""Memory beside mcp-memory-service, both through MCP over stdio: what they find, and how fast.

    bench_peer_memory.py [locomo] [bugs]

Both embed with the same model file and answer with as many memories. The peer is asked in its
default mode and in both of its hybrid modes. Its reranker, which needs a second model, stays off.
"""

import asyncio
import json
import os
import re
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import AsyncExitStack
from pathlib import Path

from bench_recall import TARGETS, TIMED_CALLS, new_project, stores
from harness import p50, report, scratch
from mcp import Client, StdioServerParameters

from anchorwatch.memory.recall.model_files import TOKENIZER_FILE, WEIGHT_FILES
from anchorwatch.memory.recall.query import DEFAULT_LIMIT
from support import TOOLS, Agent
from support.model import model_folder

PEER, VERSION = "mcp-memory-service", "12.4.0"
PROGRAMS = TOOLS.resolve() / PEER / "bin"
SETTINGS = {
    "MCP_MEMORY_STORAGE_BACKEND": "sqlite_vec",
    "MCP_MEMORY_USE_ONNX": "1",
    "MCP_MEMORY_ALLOW_HASH_EMBEDDINGS": "0",  # fail rather than go on without the model
    "MCP_SEMANTIC_DEDUP_ENABLED": "false",  # it would refuse the duplicate bugs that are sought
    "MCP_MEMORY_ONNX_ALLOW_DOWNLOAD": "0",
    "MCP_MEMORY_OFFLINE": "1",
    "MCP_HTTP_ENABLED": "false",
    "MCP_MDNS_ENABLED": "false",
    "MCP_BACKUP_ENABLED": "false",
    "LOG_LEVEL": "ERROR",
    "ORT_DISABLE_TELEMETRY": "1",
}
# The search mode, and how it joins words and meaning.
MODES = {
    "semantic (its default)": ("semantic", "weighted_average"),
    "hybrid, weighted": ("hybrid", "weighted_average"),
    "hybrid, rank fusion": ("hybrid", "rrf"),
}
TIMED_SET = "bugs"
PAUSE = 0.06  # seconds: the peer's model threads spin after a call, which would slow the next turn


def install_peer():
    """On conda-forge's Python: it must load SQLite extensions, which many builds cannot."""
    if not (PROGRAMS / "memory").exists():
        python = ["-p", PROGRAMS.parent, "-c", "conda-forge", "python=3.11", "pip"]
        subprocess.run(["micromamba", "create", "-q", "-y", *python], check=True)
        # It calls `encode_batch`, which version 1 of tokenizers lacks.
        requirements = [f"{PEER}[sqlite]=={VERSION}", "tokenizers<1"]
        subprocess.run([PROGRAMS / "pip", "install", "-q", *requirements], check=True)


def lend_model():
    """Our model, where the peer looks for its own."""
    ours, theirs = Path(model_folder()), Path.home() / ".cache/mcp_memory/onnx_models"
    theirs /= "all-MiniLM-L6-v2/onnx"
    theirs.mkdir(parents=True)
    (theirs / "model.onnx").symlink_to(ours / WEIGHT_FILES[0])
    # As published, it pads and cuts every text to 128 tokens. We override that, so the peer may.
    tokenizer = json.loads((ours / TOKENIZER_FILE).read_bytes()) | {"padding": None}
    tokenizer["truncation"]["max_length"] = 256
    (theirs / TOKENIZER_FILE).write_text(json.dumps(tokenizer))


class Ours:
    def __init__(self, agent):
        self.agent = agent

    async def store(self, memory):
        fields = {"content": memory["text"], "thread_id": memory.get("thread")}
        return (await self.agent.call("remember", **fields))["memory_id"]

    async def search(self, query):
        return [one["id"] for one in (await self.agent.call("recall", query=query))["memories"]]


class Peer:
    def __init__(self, agent, mode):
        self.agent, self.mode, self.hashes = agent, mode, {}

    @classmethod
    async def start(cls, stack, mode, fusion):
        settings = os.environ | SETTINGS | {"MCP_HYBRID_FUSION_METHOD": fusion}
        program = str(PROGRAMS / "memory")
        server = StdioServerParameters(
            command=program, args=["server"], cwd=Path.home(), env=settings
        )
        client = Client(server, mode="legacy")  # the only handshake that its SDK knows
        return cls(Agent(await stack.enter_async_context(client)), mode)

    async def store(self, memory):
        key = memory["text"].strip().lower()
        if key not in self.hashes:  # it refuses a repeat without naming the original
            thread = {"conversation_id": memory["thread"]} if "thread" in memory else {}
            answer = await self.agent.text("memory_store", content=memory["text"], **thread)
            [self.hashes[key]] = re.findall(r"stored successfully \(hash: (\w+)\)", answer)
        return self.hashes[key]

    async def search(self, query):
        fields = {"query": query, "mode": self.mode, "limit": DEFAULT_LIMIT}
        answer = await self.agent.text("memory_search", **fields)
        hashes = re.findall(r"^   Hash: (\w+)$", answer, re.MULTILINE)
        assert hashes, answer  # a failed search comes back as ordinary text
        return hashes


async def take_turns(calls, inputs, timed_from):
    """Each call's answers to the inputs, and its times in ms from that position on."""
    answers, times = defaultdict(list), defaultdict(list)

    async def hurry(name):
        answers[name] = [await calls[name](one) for one in inputs[:timed_from]]

    await asyncio.gather(*map(hurry, calls))
    for one in inputs[timed_from:]:
        for name, call in calls.items():
            await asyncio.sleep(PAUSE)
            start = time.perf_counter()
            answers[name].append(await call(one))
            times[name].append((time.perf_counter() - start) * 1000)
    return answers, times


def shares_found(store, ids, answers):
    """Scored as in bench_recall.py: an id stands for every memory with that text."""
    stands_for = defaultdict(list)
    for memory, stored_as in zip(store["memories"], ids, strict=True):
        stands_for[stored_as].append(memory["id"])
    for query, answer in zip(store["queries"], answers, strict=True):
        names = [name for one in answer for name in stands_for[one] if name != query.get("exclude")]
        yield statistics.mean(one in names[:10] for one in query["relevant"])


async def compare(store, is_timed):
    """Each contestant's share found of every query, and the times to store and to search."""
    memories, queries = store["memories"], [one["query"] for one in store["queries"]]
    with scratch() as folder:
        lend_model()
        async with new_project(folder).mcp() as agent, AsyncExitStack() as stack:
            ours, writer = Ours(agent), await Peer.start(stack, *next(iter(MODES.values())))
            writers = {"Anchorwatch": ours.store, PEER: writer.store}
            untimed = len(memories) - (TIMED_CALLS if is_timed else 0)
            ids, store_times = await take_turns(writers, memories, untimed)

            # A process for each mode, as one would reuse the query's vector from the mode before.
            searches = {"Anchorwatch": ours.search}
            for number, (name, mode) in enumerate(MODES.items()):
                peer = await Peer.start(stack, *mode) if number else writer
                searches[f"{PEER}, {name}"] = peer.search
            await take_turns(searches, ["the first query loads the index"], 1)
            untimed = 0 if is_timed else len(queries)
            answers, search_times = await take_turns(searches, queries, untimed)
    shares = {
        who: list(shares_found(store, ids[who.partition(",")[0]], answered))
        for who, answered in answers.items()
    }
    return shares, {"Store": store_times, "Recall": search_times}


async def main():
    install_peer()
    for name in sys.argv[1:] or TARGETS:
        found = defaultdict(list)
        for store in stores(name):
            shares, times = await compare(store, is_timed=name == TIMED_SET)
            for who, each in shares.items():
                found[who] += each
            for action, by_server in times.items():
                for who, each in by_server.items():
                    measure = f"{action} p50 at {len(store['memories']):,} memories, {who}"
                    report(measure, p50(each), "ms")
        for who, each in found.items():
            report(f"Recall@10, {name} ({len(each)} queries), {who}", statistics.fmean(each))


if __name__ == "__main__":
    asyncio.run(main())
