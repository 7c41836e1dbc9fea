"""A round of ordinary work through each door, with what each step must show."""

from support.hook_events import START, Events
from support.maps import SHOP
from support.transcripts import ClaudeTranscript

ORIGIN = "https://example.com/shop.git"
FILES = SHOP | {"app.py": "import pickle\n\n\ndef load():\n    return 1\n"}


def use_every_door(doors, scratch):
    """`doors.root` holds FILES."""
    doors.run("declare", "No pickle", "--name", "rule", "--signal", "pickle", "--hard")
    doors.run("remember", "Loading is slow", "--layer", "caveat", "--affects", "app.py::load")
    assert "app.py:1" in doors.run("check", status=1).stdout
    assert "readme" in doors.run("map", "status").stdout

    session = ClaudeTranscript(scratch / "session.jsonl", doors.root)
    events = Events("claude", doors.root, session.session)
    assert "No pickle" in doors.hook(events.event(START, source="startup"))["additionalContext"]
    assert doors.denies("new.py", "import pickle\n")
    session.prompt("Load from the cache").edit("app.py", "return 0", "return 1")
    doors.hook(events.event("Stop", transcript_path=str(session.path)))

    with doors.server() as server:
        server.call("remember", content="The deploy needs the VPN")
        assert "VPN" in server.text("recall", query="deploy")
        assert "Load from the cache" in server.text("recall_file", path_substring="app.py")
        assert "def load" in server.text("read_smart", path="app.py")
        assert "rule" in server.text("drift_status")
        server.call("where_am_i")
        held = server.call(
            "resolve_drift", anchor_id="rule", action="acknowledge", rationale="Soon"
        )
        assert held["state"] == "held"

    with doors.editor() as editor:
        editor.open("app.py")
        editor.diagnostics("app.py", lambda found: "rule" in [one.get("code") for one in found])
        assert "Loading is slow" in editor.hover("app.py", 3, 5)
