"""Puts every question to an index, to compare two of them."""

from computekg.analysis.questions import QUESTIONS
from computekg.errors import ComputekgError


def every_answer(index, ids):
    """Each question that needs no parameter, or only an id. A refusal is an answer too. Snapshot ids are left out."""
    cases = [("totals", {"by": "owner", "as_of": "2025-01-01"}), *(("search", {"q": each}) for each in ids)]
    for name, question in QUESTIONS.items():
        required = [key for key, field in question.parameters.model_fields.items() if field.is_required()]
        cases += [(name, {"id": each}) for each in ids] if required == ["id"] else [] if required else [(name, {})]
    return [(name, given, _answer(index, QUESTIONS[name], given)) for name, given in cases]


def _answer(index, question, given):
    try:
        return question.answer(index, question.parameters.parse(given)).model_dump(exclude={"snapshot"})
    except ComputekgError as error:
        return str(error)
