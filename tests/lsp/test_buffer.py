from hypothesis import given, settings
from hypothesis import strategies as st
from lsprotocol import types

from anchorwatch.lsp.text.buffer import Buffer, to_range

TEXT = st.lists(st.sampled_from(["a", "é", "😀", "\n", "\r\n", "\f", "\u2028", "#"])).map("".join)
WIDTHS = {
    "utf-8": lambda text: len(text.encode()),
    "utf-16": lambda text: len(text.encode("utf-16-le")) // 2,
    "utf-32": len,
}


@settings(deadline=None, database=None)
@given(st.sampled_from(list(WIDTHS)), st.sampled_from(["", "\ufeff"]), *[TEXT] * 4)
def test_an_edit_lands_where_the_client_meant(encoding, mark, head, old, tail, new):
    def position(before):
        return before.count("\n"), WIDTHS[encoding](before.rpartition("\n")[2])

    buffer = Buffer("file:///a.py", "/a.py", 1, mark + head + old + tail, encoding)
    span = to_range((*position(mark + head), *position(mark + head + old)))
    assert buffer.range(len(head.encode()), len((head + old).encode())) == span
    buffer.change(2, [types.TextDocumentContentChangePartial(span, new)])
    assert buffer.source.data.decode() == head + new + tail


def test_positions_past_the_end_mean_the_end():
    buffer = Buffer("file:///a.py", "/a.py", 1, "ab\r\ncd", "utf-16")
    assert buffer.offsets(to_range((0, 99, 99, 0))) == (2, 6)
