"""The method that reports findings."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from computekg.api.handle import Handle
from computekg.errors import ParameterError

if TYPE_CHECKING:
    from computekg.analysis.answers.checks import Checks
    from computekg.reasoner.check.findings import Finding

REASONER_SECONDS = 300.0


class Checking(Handle):
    def check(
        self,
        *,
        source: str | None = None,
        severity: str | None = None,
        property: str | None = None,
        kind: str | None = None,
        current: bool | str | None = None,
        reasoner: Literal["hermit"] | None = None,
        reasoner_timeout: float = REASONER_SECONDS,
        at: str | int | None = None,
    ) -> "Checks":
        """All the findings. With `reasoner="hermit"`, HermiT's verdict on the whole graph comes first."""
        filters = {"source": source, "severity": severity, "property": property, "kind": kind, "current": current}
        graph = self._read_at(at)
        return graph._report(graph._findings(filters, reasoner, reasoner_timeout))

    def _findings(self, filters: Mapping[str, object], reasoner: str | None, seconds: float) -> list["Finding"]:
        from computekg.analysis.answers.checks import CheckParameters, filtered

        if reasoner not in (None, "hermit"):
            raise ParameterError("reasoner", f"'{reasoner}' is not hermit")
        index = self._session().index
        stored = filtered(index, index.findings, CheckParameters.parse(filters))
        return [*self._hermit(seconds), *stored] if reasoner else stored

    def _report(self, findings: list["Finding"]) -> "Checks":
        from computekg.analysis.answers.checks import CheckParameters, report

        return report(self._session().index, findings, CheckParameters().unpaged())

    def _hermit(self, seconds: float) -> list["Finding"]:
        from computekg.export.document import write_export
        from computekg.reasoner.check.hermit import check_with_hermit, find_java

        find_java()  # If it is missing, say so before the long export.
        self._progress("Running HermiT", 0, None)
        with tempfile.TemporaryDirectory() as folder:
            document = Path(folder) / "export.owl"
            with document.open("wb") as out:
                write_export(self._session().snapshot, "rdfxml", out)
            return check_with_hermit(document, seconds)
