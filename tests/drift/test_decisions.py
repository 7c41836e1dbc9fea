import json

from anchorwatch.drift.rulebook import load_rulebook


async def test_the_content_fills_in_the_anchor(repo):
    repo.write({"src/a.py": "import requests\n", "old/b.py": "import requests\n"})
    content = json.dumps({"what": "Use httpx", "why": "One client", "affects": ["src/a.py::get"]})
    async with repo.mcp() as agent:
        arguments = {"content": content, "anchor": {"violation_signal": ["requests"]}}
        first = await agent.call("remember", **arguments)
        again = await agent.call("remember", **arguments)
    assert (first["memory_id"], first["anchor_id"]) == (again["memory_id"], again["anchor_id"])
    assert first["anchor"]["finding_count"] == 1
    [anchor] = load_rulebook(repo.project).anchors
    assert (anchor.statement, anchor.rationale) == ("Use httpx", "One client")


async def test_an_empty_anchor_is_enough_and_a_bad_one_stores_nothing(repo):
    async with repo.mcp() as agent:
        assert "gate" in await agent.error("remember", content="Use tabs", anchor={"gate": "firm"})
        assert (await agent.call("recall"))["memories"] == []
        kept = await agent.call("remember", content="Use tabs", anchor={})
    assert load_rulebook(repo.project).get(kept["anchor_id"]).statement == "Use tabs"
