"""Anchors and findings for a terminal."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from anchorwatch.cli.output import styled
from anchorwatch.source.phrases import plural

if TYPE_CHECKING:
    from anchorwatch.drift.authoring.declaring import Declared
    from anchorwatch.drift.standing.status import ShownFinding

BADGES = {"drift": "🔴", "review": "🟡", "held": "⚪", "aligned": "🔵", "unchecked": "··"}


def print_findings(findings: Sequence[ShownFinding], total: int, indent: str = "  ") -> None:
    for finding in findings:
        place = styled(f"{finding.path}:{finding.line}", fg="cyan")
        held = f"  (held until {finding.until})" if finding.until else ""
        click.echo(f"{indent}{place}  {styled(finding.text)}{held}")
    if total > len(findings):
        click.echo(f"{indent}and {total - len(findings):,} more")


def print_flagged(declared: Declared) -> None:
    count = declared.finding_count
    click.echo(f"It flags {plural(count, 'place')} today:" if count else "It flags nothing today.")
    print_findings(declared.findings, count)
    for warning in declared.warnings:
        click.echo(styled(f"Warning: {warning}", fg="yellow"))


def print_problems(problems: Sequence[object]) -> None:
    for problem in problems:
        click.echo(styled(f"error: {problem}", fg="red"), err=True)
