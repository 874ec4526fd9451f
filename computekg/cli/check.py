"""The `check` command."""

from typing import Annotated, Literal

import typer

from computekg.api.checking import REASONER_SECONDS
from computekg.cli.findings import described, headline
from computekg.cli.options import At, graph_of
from computekg.cli.terminal import emit, say, show

_MOST_FINDINGS = 10


def check(
    ctx: typer.Context,
    form: Annotated[Literal["text", "json", "shacl"], typer.Option("--format", help="How to print it.")] = "text",
    source: Annotated[str | None, typer.Option(help="Only findings in this source.", metavar="NAME")] = None,
    severity: Annotated[
        Literal["contradiction", "gap", "disagreement", "warning"] | None, typer.Option(help="Only these findings.")
    ] = None,
    about: Annotated[str | None, typer.Option("--property", help="Only findings on it.", metavar="NAME")] = None,
    kind: Annotated[str | None, typer.Option("--kind", help="Only about this kind of entity.", metavar="KIND")] = None,
    current: Annotated[
        Literal["true", "false", "any"] | None, typer.Option(help="Only about current records, or the others.")
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="A line for every finding, with its fix.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with status 1 on a gap too.")] = False,
    reasoner: Annotated[Literal["hermit"] | None, typer.Option(help="Also test it in full OWL 2 DL.")] = None,
    reasoner_timeout: Annotated[
        float, typer.Option(help="Time for HermiT.", metavar="SECONDS", min=0, envvar="COMPUTEKG_REASONER_TIMEOUT")
    ] = REASONER_SECONDS,
    at: At = None,
) -> None:
    """Report contradictions, gaps, disagreements and warnings."""
    graph = graph_of(ctx)._read_at(at)
    filters = {"source": source, "severity": severity, "property": about, "kind": kind, "current": current}
    findings = graph._findings(filters, reasoner, reasoner_timeout)
    severities = {finding.severity for finding in findings}
    if form == "json":
        emit(graph._report(findings).model_dump_json())
    elif form == "shacl":
        from computekg.reasoner.check.shacl import validation_report

        emit(validation_report(findings))
    else:
        show(*described(findings, None if every else _MOST_FINDINGS), headline(findings))
        if reasoner and "contradiction" not in severities:
            show("HermiT finds the graph consistent, with no unsatisfiable class.")
        if findings and not every:
            say("--all gives each finding with its row and its fix.")
    if "contradiction" in severities or (strict and "gap" in severities):
        raise typer.Exit(1)
