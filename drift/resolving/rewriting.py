"""`check --fix`: rewriting the files that drift."""

from anchorwatch.drift.fixes import apply_fixes, substitutions
from anchorwatch.drift.standing.checking import Checked
from anchorwatch.source.files import write_source
from anchorwatch.source.syntax import SourceFile


def fix_files(checked: Checked) -> dict[str, int]:
    """Apply every rewrite and replacement of a drifting finding. Gives the count by file."""
    survey = checked.survey
    wanted: dict[str, set[tuple[str, str]]] = {}
    for f in checked.findings:
        if f.state == "drift" and (f.anchor.rewrite or f.anchor.replacement):
            wanted.setdefault(f.path, set()).add((f.anchor.key, f.fingerprint))
    fixed = {}
    for path, own in wanted.items():
        source = SourceFile.read(survey.project.checkout, path)
        findings = [
            finding
            for finding in survey.check(source)
            if finding.state == "drift" and (finding.anchor.key, finding.fingerprint) in own
        ]
        if fixes := substitutions(findings):
            write_source(survey.project.checkout.absolute(path), apply_fixes(source.data, fixes))
            fixed[path] = len(fixes)
    return fixed
