import json

from support.model import use_model


async def test_a_memory_from_first_word_to_forgetting(repo, monkeypatch):
    use_model(monkeypatch)
    async with repo.mcp() as agent:
        kept = await agent.call("remember", content="Customers cannot sign in", entity_name="Shop")
        memory_id = kept["memory_id"]
        [memory] = (await agent.call("recall", query="login failure", actor="tester/"))["memories"]
        assert memory["id"] == memory_id and {"layer", "when", "match_reasons"} < set(memory)

        await agent.call("update_memory", memory_id=memory_id, layer="pitfalls")
        [entity] = (await agent.call("list_entities"))["entities"]
        assert entity["layer_breakdown"] == {"caveat": 1}

        await agent.call("forget", memory_id=memory_id)
        assert await agent.call("recall", query="login failure") == {"memories": []}
        assert "no memory" in await agent.error("forget", memory_id=memory_id)


async def test_another_process_is_recalled_at_once(repo):
    async with repo.mcp() as agent:
        await agent.call("remember", content={"what": "An object is taken as JSON"})
        assert (await agent.call("recall", query="vpn"))["memories"] == []
        repo.run("remember", "Deploys need the VPN", "--affects", "deploy/**")
        [memory] = (await agent.call("recall", query="vpn"))["memories"]
        assert json.loads(memory["content"])["affects"] == ["deploy/**"]
