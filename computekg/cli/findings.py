"""Findings as text, grouped so that hundreds of one kind take one line."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Protocol

from computekg.ontology.labels import for_a_terminal
from computekg.wording import counted

_SEVERITIES = ("contradiction", "gap", "disagreement", "warning")


class Found(Protocol):
    """What the reasoner's findings and REST's have in common."""

    @property
    def severity(self) -> str: ...

    @property
    def message(self) -> str: ...

    @property
    def name(self) -> str | None: ...

    @property
    def source(self) -> str | None: ...

    @property
    def row(self) -> int | None: ...

    @property
    def fix(self) -> str | None: ...

    @property
    def property(self) -> str | None: ...


def headline(findings: Sequence[Found]) -> str:
    counts = Counter(finding.severity for finding in findings)
    return ", ".join(counted(counts[severity], severity) for severity in _SEVERITIES)


def described(findings: Sequence[Found], most: int | None) -> Iterator[str]:
    """At most `most` lines for each group, and one for each kind of gap; with None, a line for every finding."""
    groups: dict[tuple[str, str], list[Found]] = {}
    for finding in sorted(findings, key=lambda finding: _SEVERITIES.index(finding.severity)):
        about = finding.property if finding.severity == "gap" else finding.source
        groups.setdefault((finding.severity, about or ""), []).append(finding)
    for (severity, about), group in groups.items():
        if severity == "gap" and most is not None:
            yield _gaps(about, group)
            continue
        shown = group if severity == "contradiction" else group[:most]
        yield from (_line(finding, with_fix=most is None or severity == "contradiction") for finding in shown)
        if len(group) > len(shown):
            yield f"{severity}: and {len(group) - len(shown):,} more" + (f" in {about}" if about else "")


def _gaps(about: str, gaps: list[Found]) -> str:
    sources = Counter(gap.source or "no source" for gap in gaps)
    places = ", ".join(f"{source}: {count:,}" if len(sources) > 1 else source for source, count in sources.items())
    names = list(dict.fromkeys(gap.name for gap in gaps if gap.name))
    examples = "; ".join(names[:2]) + ("; …" if len(gaps) > 2 else "")
    lacking = for_a_terminal(about, about) or "a required class"
    return f"gap: {len(gaps):,} without {lacking} ({places}): {examples}"


def _line(finding: Found, with_fix: bool) -> str:
    place = ", ".join(filter(None, (finding.source, f"row {finding.row}" if finding.row else None)))
    names_place = not finding.source or finding.source in finding.message
    message = finding.message if names_place else f"{finding.message} ({place})"
    fix = f" {finding.fix}" if with_fix and finding.fix else ""
    return f"{finding.severity}: {for_a_terminal(message + fix, finding.property)}"
