"""The methods that give REST's answers, one for each command in the table of questions."""

from collections.abc import Callable, Mapping
from inspect import Parameter, Signature
from typing import Any

from computekg.analysis.questions import COMMANDS, GROUPS, Question
from computekg.api.handle import Handle
from computekg.api.signatures import Signatures
from computekg.errors import ParameterError
from computekg.store.tags import TagList


class Answers(Signatures, Handle):
    def _ask(self, question: Question, /, *arguments: object, at: Any = None, **given: object) -> Any:
        names = question.arguments
        if question.takes_more and len(arguments) >= len(names):
            arguments = (*arguments[: len(names) - 1], arguments[len(names) - 1 :])
        if len(arguments) > len(names) or given.keys() & names[: len(arguments)]:
            raise TypeError(f"Too many arguments for `{question.usage}`; give the other parameters by name.")
        return self._read_at(at)._session().ask(question, dict(zip(names, arguments, strict=False)) | given)


def _method(command: str, questions: Mapping[str, Question]) -> Callable[..., Any]:
    first = next(iter(questions))

    def ask(self: Answers, *arguments: object, **parameters: object) -> Any:
        return self._ask(questions[first], *arguments, **parameters)

    def ask_one_of(self: Answers, what: str = first, *arguments: object, **parameters: object) -> Any:
        if (command, what) == ("list", "tags"):
            return TagList.of(self._store().tags(), *arguments, **parameters)
        if what not in questions:
            raise ParameterError("what", f"'{what}' is none of {', '.join(questions)}")
        return self._ask(questions[what], *arguments, **parameters)

    method = ask_one_of if command in GROUPS else ask
    method.__name__ = method.__qualname__ = command
    method.__doc__ = "\n".join(
        [f"{question.usage}: {question.summary}, as /api/v1/{question.route}." for question in questions.values()]
        + ["Keyword arguments are the route's parameters, with `from_` for `from`. The result is its reply."]
    )
    method.__signature__ = _signature(command, questions[first], first)  # type: ignore[attr-defined]
    return method


def _signature(command: str, question: Question, first: str) -> Signature:
    """For `help` and editors."""
    named = [Parameter(name, Parameter.POSITIONAL_OR_KEYWORD) for name in ("self", *question.arguments)]
    if command in GROUPS:
        named.append(Parameter("what", Parameter.POSITIONAL_OR_KEYWORD, default=first))
    if question.takes_more:
        named[-1] = named[-1].replace(kind=Parameter.VAR_POSITIONAL)
    return Signature([*named, Parameter("parameters", Parameter.VAR_KEYWORD)])


for _command, _questions in COMMANDS.items():
    setattr(Answers, _command, _method(_command, _questions))
