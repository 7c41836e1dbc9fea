"""A large file is searched piece by piece, and must give what ast-grep finds in the whole."""

import ast_grep_py
import pytest

from anchorwatch.drift import patterns
from anchorwatch.drift.anchors import Anchor
from anchorwatch.source.syntax import SourceFile

# A file's head, a member that is repeated with its number for N, the tail, and patterns.
FILES = {
    "a.py": (
        "go(0)\n@go(1)\nclass A(go(2)):\n    'é😀'\n",
        "    # go(3)\n    @go(4)\n    def fN(self):\n        x = go(go(N)); go('''\nz''')\n\n",
        "if a:\n    go(5)\n",
        ["go($A)", "def $F(self): $$$", "class $A($B): $$$", "@$D\nclass $A($B): $$$", "$A = $B"],
    ),
    "b.py": (
        "try:\n",
        "    go(N)\n",
        "except E:\n    go(0)\n",
        ["go($A)", "try:\n    go(0)\n    $$$\nexcept E:\n    $$$", "$A"],
    ),
    "a.js": (
        "describe(go(0), () => {\n  setup();\n",
        "  it('N', () => { go(N) })\n",
        "}).then(go(1));\n",
        ["go($A)", "describe($$$)", "$F($A, () => { setup(); $$$ })", "$A.then($B)", "$F($A)"],
    ),
    "a.ts": (
        "export class A {\n",
        "  xN = go(N);\n  @go(0)\n  // why\n  fN(): void { go(1) }\n",
        "}\n",
        ["go($A)", "class $A { $$$ }", "export class $A { $$$ }"],
    ),
    "a.go": ("package a\n", "func fN() {\n\tx := run(N)\n}\n", "", ["$A := $B", "run($A, $$$)"]),
    "a.rs": (
        "impl A {\n",
        "    #[inline]\n    fn fN() { go(N).unwrap() }\n",
        "}\n",
        ["$A.unwrap()", "impl $T { $$$ }"],
    ),
    "A.java": ("class A {\n", "  A(int aN) { go(N); }\n", "}\n", ["go($A)", "class $A { $$$ }"]),
    "a.cs": ("namespace B {\nclass A {\n", "  A(int aN) { Go(N); }\n", "}\n}\n", ["Go($A)"]),
    "a.h": ("#ifndef A\n#define A\n", "int fN() { return N; }\n", "#endif\n", ["return $A;"]),
    "a.cpp": ("class A {\npublic:\n", "  int fN() { return N; }\n", "};\n", ["return $A;"]),
    "a.rb": (
        "module B\n  class A\n",
        "    go(<<~T)\n      go(0)\n    T\n    def fN\n      go(N)\n    end\n",
        "  end\nend\n",
        ["go($A)", "class $A\n$$$\nend"],
    ),
    "a.php": ("<?php\ngo(0);\nclass A {\n", "  function fN() { go(N); }\n", "}\n", ["go($A)"]),
    "b.php": ("<p>go(0)</p>\n", "<?php go(N); ?>\n<b>go(0)</b>\n", "", ["go($A)"]),
    "a.sh": ("", "cat <<T\necho no\nT\necho N\n", "", ["echo $A"]),
}


def large(path, ending="\n"):
    head, member, tail, _ = FILES[path]
    text = head + "".join(member.replace("N", str(number)) for number in range(400)) + tail
    return SourceFile(path, text.replace("\n", ending).encode())


def matches(source, shapes):
    fields = {"statement": "No", "language": source.language.name, "rewrite": "new($A)"}
    anchors = [Anchor(shape, fields | {"pattern": shape}) for shape in shapes]
    found = patterns.pattern_matches(source, anchors)
    return sorted((anchor.pattern, *rest) for anchor, *rest in found)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("path", FILES)
def test_pieces_give_the_matches_of_the_whole_file(path, ending, monkeypatch):
    source, shapes = large(path, ending), FILES[path][3]
    assert len(source.data) > patterns.WHOLE_BYTES
    in_pieces = [match for shape in shapes for match in matches(source, [shape])]
    together = matches(source, shapes)
    monkeypatch.setattr(patterns, "WHOLE_BYTES", len(source.data))
    assert sorted(in_pieces) == together == matches(source, shapes)
    assert len(together) >= 400


def test_an_edit_has_only_its_own_method_parsed_again(monkeypatch):
    source, parsed, parse = large("a.py"), [], ast_grep_py.SgRoot
    before = matches(source, ["go($A)"])
    monkeypatch.setattr(ast_grep_py, "SgRoot", lambda *given: parsed.append(given) or parse(*given))
    at = source.data.index(b"x = go(go(200))")
    assert len(matches(source.edited(at, at, b"go(7); "), ["go($A)"])) == len(before) + 1
    [(text, _)] = parsed
    assert "f200" in text
    assert "f201" not in text


@pytest.mark.parametrize(
    ("path", "code", "pattern"),
    [
        ("a.go", "package a\nfunc f() { fmt.Println(x) }", "fmt.Println($A)"),
        ("a.go", "package a\nfunc f() { y := fmt.Sprint(x, 1) }", "fmt.Sprint($A, $$$)"),
        ("a.go", "package a\nfunc f() { y := len(x) == len(z); len(x) }", "len($A) == len($B)"),
        ("a.c", "void f() { char *y = gets(x); }", "gets($A)"),
        ("a.c", "void f() { gets(x); }", "gets($A);"),
        ("a.cpp", "void f() { if (std::gets(x)) {} }", "std::gets($A)"),
    ],
)
def test_a_call_is_a_call_where_the_grammar_could_read_it_otherwise(path, code, pattern):
    [(*_, rewrite)] = matches(SourceFile(path, code.encode()), [pattern])
    assert rewrite == "new(x)"
