"""Each option reaches the field or filter that it names."""

import shlex

RULE = "--pattern 'print($A)' --language python --rewrite 'log($A)' --bad 'print(2)' --good 'f(2)'"


def answer(repo, line, **options):
    return repo.json(*shlex.split(line), **options)


def test_an_anchors_fields(repo):
    repo.commit({"a.py": "print(1)\nutcnow()\n", "b.py": "print(2)\n"})
    tried = answer(repo, f"try {RULE} -a a.py -n 0")
    assert (tried["finding_count"], tried["commits_tried"]) == (1, 0)
    more = "--gate hard --kind prohibition --domain ops --confidence 0.7 --detect logging"
    answer(repo, f"declare Log --name log {RULE} {more} --review-after 2099-01-01")
    answer(repo, "declare Ship --name ship --mode commitment --cadence 2w --kept-by tags")
    answer(repo, "declare Aware --name aware -s utcnow --replacement now --scope global")
    log, ship, aware = answer(repo, "anchors")["anchors"]
    expected = {"gate": "hard", "kind": "prohibition", "domain": "ops", "confidence": 0.7}
    expected |= {"detect_terms": ["logging"], "review_after": "2099-01-01"}
    expected["examples"] = {"bad": ["print(2)"], "good": ["f(2)"]}
    assert expected.items() <= log.items()
    assert (ship["cadence"], ship["kept_by"], aware["scope"]) == ("2w", "tags", "global")

    for line, name in [("status --domain ops", "log"), ("status --mode commitment", "ship")]:
        assert [one["anchor_id"] for one in answer(repo, line)["anchors"]] == [name]
    repo.run("check", "--staged")
    repo.run("check", "--fix")
    assert (repo.root / "a.py").read_text() == "log(1)\nnow()\n"
    answer(repo, "resolve ship supersede --by log")
    assert [one["anchor_id"] for one in answer(repo, "anchors --superseded")["anchors"]] == ["ship"]


def test_a_memorys_fields(repo):
    fields = "--importance 0.95 --tag a,b --thread t --outcome failed --event-time 2026-01-05"
    answer(repo, f"remember 'The cache failed' --entity Redis --entity-kind concept {fields}")
    answer(repo, """remember '{"what": "Pick one", "type": "task", "state": "parked"}'""")

    def recalled(options):
        return answer(repo, f"recall {options}")["memories"]

    [cache] = recalled("--until 2026-01-05")
    expected = {"entity": "Redis", "tags": ["a", "b"], "pinned": True, "outcome": "failed"}
    assert expected.items() <= cache.items()
    for options in ("--tag b", "--thread t", "-n 1"):
        assert recalled(options) == [cache]
    for options in ("--type task", "--state parked", "--offset 1"):
        assert [one["id"] for one in recalled(options)] == [2]
    answer(repo, "pin 1 --off")
    assert "pinned" not in recalled("--thread t")[0]
