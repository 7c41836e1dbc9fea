"""Any value in any field of a real record costs at most that record."""

import json
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anchorwatch.agents.transcripts.capture import capture_transcript
from support.faults import fuzzed
from support.transcripts import FORMATS, captured, patch

TELLING = [
    *("user", "assistant", "gemini", "attachment", "event_msg", "FileChange", "exec", "shell"),
    *("", "\0", "\ud800", "..", "/", "C:\\", "x" * 5000, "0001-01-01T00:00:00+23:00", patch("\0")),
]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.sampled_from(TELLING),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["type", "text", "id", "content"]), inner, max_size=3)
    ),
    max_leaves=4,
)


def fields_of(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from fields_of(value[key])


@pytest.mark.parametrize("agent", FORMATS)
def test_damaged_records_do_not_cost_the_turn_after_them(agent, repo, tmp_path):
    numbers = count()

    @fuzzed(60)
    @given(st.lists(st.tuples(st.integers(0, 10_000), VALUES), min_size=1, max_size=12))
    def check(damage):
        name = f"last{next(numbers)}.py"
        session = FORMATS[agent](tmp_path / f"{name}.jsonl", repo.root).prompt("Hello")
        start = session.path.read_text()
        session.prompt("Never use tabs").reply("Shall I?").prompt("yes").edit("a.py").read("x")
        session.rejected_edit("b.py").failed_edit("c.py")
        records = list(map(json.loads, session.path.read_text()[len(start) :].splitlines()))
        fields = list(fields_of(records))
        for index, value in damage:
            owner, key = fields[index % len(fields)]
            owner[key] = value
        session.path.write_text(start + "".join(json.dumps(one) + "\n" for one in records))
        capture_transcript(session)
        capture_transcript(session.prompt("Add paging").edit(name))
        assert (name, "Add paging") in captured()

    check()
