import pytest

from anchorwatch.drift.anchors import Anchor
from anchorwatch.drift.checker import check_source
from anchorwatch.drift.fixes import apply_fixes, fix_for
from anchorwatch.drift.rulebook import Rulebook
from anchorwatch.source.syntax import SourceFile
from support.drift import act, ban


def fixed(path, text, **spec):
    anchor = Anchor("rule", spec or {"violation_signal": ["pickle"]})
    source = SourceFile(path, text.encode())
    fix = fix_for(check_source(source, Rulebook([anchor]))[0])
    return fix and apply_fixes(source.data, [fix]).decode()


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", "import os\r\nimport pickle\r\nx = 1", "import os\r\nx = 1"),
        ("a.py", "import os, pickle\n", "import os\n"),
        ("a.py", "from a import (\n    pickle,\n    b,\n)\n", "from a import (\n    b,\n)\n"),
        ("a.py", "def f():\n    # why\n    pickle.a(\n 1)\n", "def f():\n    # why\n    pass\n"),
        ("a.py", "def f():\n    a(); pickle.a()\n", "def f():\n    a()\n"),
        ("a.py", "@pickle.wrap\ndef f(): ...\n", "def f(): ...\n"),
        ("a.js", "function f() {\n  pickle();\n}\n", "function f() {\n}\n"),
        (
            "a.go",
            'package a\nimport (\n\t"os"\n\t"pickle"\n)\n',
            'package a\nimport (\n\t"os"\n)\n',
        ),
        ("a.sh", "if a; then\n  pickle\nfi\n", "if a; then\n  :\nfi\n"),
        ("a.json", '{\n "a": 1,\n "pickle": 2\n}', '{\n "a": 1\n}'),
        ("a.toml", 'deps = ["pickle", "a"]\n', 'deps = ["a"]\n'),
        ("a.yml", "deps:\n  - pickle\n  - a\n", "deps:\n  - a\n"),
        ("requirements.txt", "a\npickle==1\nb\n", "a\nb\n"),
        ("Dockerfile", "FROM a\nRUN b \\\n  pickle\nCMD c\n", "FROM a\nCMD c\n"),
        ("a.sql", "select ';';\ncreate\n extension pickle;\nselect 2;", "select ';';\n\nselect 2;"),
        ("a.sql", "-- it's\nselect 1;\ndrop pickle;\nselect 2;", "-- it's\nselect 1;\n\nselect 2;"),
        ("a.kt", "if (pickle) {\n}\n", None),
    ],
)
def test_removal_leaves_valid_code(path, before, after):
    assert fixed(path, before) == after


def test_a_rewrite_keeps_what_the_pattern_captured():
    spec = {"pattern": "requests.get($$$A)", "rewrite": "httpx.get($$$A)", "language": "python"}
    before = "é = '🙂'; requests . get('🙂',  b=1)  # requests.get(1)"
    assert fixed("a.py", before, **spec) == "é = '🙂'; httpx.get('🙂',  b=1)  # requests.get(1)"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1", "utf-16"])
def test_check_fix_rewrites_drift_alone_and_keeps_the_encoding(repo, encoding):
    text = "# é\r\nrequests.get('é')\r\nrequests.get(kept)\r\nrequests.post(1)\r\n"
    repo.write({"a.py": text.encode(encoding)})
    ban(repo, None, pattern="requests.get($URL)", rewrite="httpx.get($URL)", language="python")
    act(repo, "dismiss", finding="a.py:3")
    repo.run("check", "--fix")
    assert (repo.root / "a.py").read_bytes() == text.replace("requests", "httpx", 1).encode(
        encoding
    )
