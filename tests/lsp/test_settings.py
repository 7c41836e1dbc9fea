import pytest

from support.lsp import Editor, Refused

CHANGED = "workspace/didChangeConfiguration"


def wait_for_severity(editor, name, severity):
    editor.diagnostics(name, lambda found: [one["severity"] for one in found] == [severity])


def test_a_severity_applies_at_once_and_ends_when_it_is_removed(anchored):
    anchored.commit({"open.py": "import pickle\n", "closed.py": "import pickle\n"})
    with Editor(anchored.root, capabilities={"workspace": {"configuration": True}}) as editor:
        editor.replies["workspace/configuration"] = [None]
        editor.open("open.py")
        wait_for_severity(editor, "closed.py", 1)

        editor.notify(CHANGED, settings={"anchorwatch": {"severity": {"hard": "hint"}}})
        wait_for_severity(editor, "open.py", 4)
        wait_for_severity(editor, "closed.py", 4)

        editor.replies["workspace/configuration"] = [{"severity": {"hard": "warning"}}]
        editor.notify(CHANGED, settings={"python": {"path": "python3"}})
        wait_for_severity(editor, "open.py", 2)

        editor.replies["workspace/configuration"] = [None]
        editor.notify(CHANGED, settings=None)
        wait_for_severity(editor, "open.py", 1)


def test_a_refusal_leaves_no_traceback_in_the_log(anchored, capfd):
    with Editor(anchored.root) as editor, pytest.raises(Refused, match="nothing-such"):
        editor.command("dismiss", uri=anchored.root.as_uri(), anchor="nothing-such")
    assert "Traceback" not in capfd.readouterr().err
