import json

from anchorwatch.memory.history.edits import record_edit
from anchorwatch.memory.store.connection import select_rows

AUTH = """
    class Session:
        def login(self):
            return check_password(self.user)

        def refresh(self):
            token = self.store.current_token()
            return renew(token, retries=3)
"""


def record(repo, key="1", path="auth.py", time=1, **edit):
    return record_edit(
        repo.project, key=key, path=path, time=time, session="s", agent="codex", intent_id=None,
        **edit,
    )  # fmt: skip


def placed(repo, **edit):
    repo.write({"auth.py": AUTH})
    record(repo, **edit)
    return json.loads(select_rows("SELECT symbols FROM edit ORDER BY id DESC")[0][0])


def test_recording_twice_adds_nothing(repo):
    assert [record(repo), record(repo), record(repo, path="b.py", time=2)] == [True, False, True]
    assert select_rows("SELECT path FROM edit ORDER BY time") == [("auth.py",), ("b.py",)]


def test_context_lines_do_not_count_as_touched(repo):
    context = "check_password(self.user)\n\n    def refresh(self):\n        token = self.store."
    changes = [(context + "token()", context + "current_token()")]
    assert placed(repo, changes=changes) == ["Session", "Session.refresh"]


def test_an_edit_that_was_since_overwritten_is_placed_by_its_context(repo):
    context = "token = self.store.current_token()\n        return "
    changes = [(context + "renew()", context + "renew(token)")]
    assert placed(repo, changes=changes) == ["Session", "Session.refresh"]


def test_a_rewritten_file_touches_only_what_differs(repo):
    before = "def a():\n    pass\n\ndef b():\n    return 1\n"
    assert placed(repo, changes=[("", before.replace("1", "2"))], before=before) == ["b"]


def test_successive_edits_of_a_file_are_each_placed(repo):
    text = "def one():\n    return 1\n\n\ndef two():\n    return compute(2, scale=3)\n"
    steps = [("return 1", "return 11", "one"), ("two", "pair", "pair"), ("11", "12", "one")]
    for old, new, name in steps:
        assert placed(repo, key=new, changes=[(old, new)], before=text) == [name]
        text = text.replace(old, new)


def test_a_patchs_heading_tells_between_equal_lines(repo):
    repo.write({"a.py": "def one():\n    return 1\n\n\ndef two():\n    return 1\n"})
    edit = {"changes": [("    return 0", "    return 1")], "headings": ["def two():"]}
    assert placed(repo, path="a.py", **edit) == ["two"]
    assert placed(repo, path="gone.py", **edit) == ["?.two"]
