from anchorwatch.drift.standing import scan
from support.drift import act, ban, found


def test_cached_results_follow_the_files_and_the_anchors(repo, monkeypatch):
    monkeypatch.setattr(scan, "_SETTLING_NS", -(10**9))
    repo.write({"a.py": "import pickle\nimport marshal\n"})
    ban(repo, "pickle")
    assert found(repo) == ["a.py:1 drift"]
    assert ban(repo, "marshal", name="other").finding_count == 1
    assert found(repo) == ["a.py:1 drift", "a.py:2 drift"]
    assert act(repo, "acknowledge").finding_count == 1
    act(repo, "supersede", "other")
    assert found(repo) == ["a.py:1 held"]
    repo.write({"a.py": "import os\nimport pickle\nimport marshal\n"})
    assert found(repo) == ["a.py:2 held"]
    act(repo, "reopen", "other")
    assert found(repo) == ["a.py:2 held", "a.py:3 drift"]
