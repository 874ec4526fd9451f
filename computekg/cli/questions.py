"""The commands that give REST's answers, made from each question's own parameters."""

import inspect
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from pydantic.fields import FieldInfo

from computekg.analysis.flat import flat_table, to_csv
from computekg.analysis.questions import COMMANDS, GROUPS, Question
from computekg.api.querying import stored_queries
from computekg.cli.history import list_tags
from computekg.cli.options import At, QueryFolders, TableFormat, graph_of
from computekg.cli.replies import show_reply
from computekg.cli.terminal import emit, emit_json, show_table


def answer_command(name: str) -> Any:
    """The command of this name, or for `list` and `estimate` the group."""
    app = typer.Typer(add_completion=False, no_args_is_help=True, name=name)
    if name in GROUPS:
        app.info.help = f"{GROUPS[name]}."
    for what, question in COMMANDS[name].items():
        app.command(what or name, help=f"{question.summary}.")(_handler(question))
    if name == "list":
        app.command("queries")(_list_queries)
        app.command("tags")(list_tags)
    command: Any = typer.main.get_command(app)
    command.rich_help_panel = "Ask"
    return command


def _handler(question: Question) -> Callable[..., None]:
    def ask(ctx: typer.Context, form: str, **given: Any) -> None:
        reply = graph_of(ctx)._ask(question, **{name: value for name, value in given.items() if value != []})
        if form == "json":
            emit(reply.model_dump_json())
        elif form == "csv":
            emit(to_csv(*flat_table(reply)))
        else:
            show_reply(reply, [*question.columns.split(), (given.get("sort") or "").removeprefix("-")])

    parameters = [_parameter("ctx", typer.Context), *_parameters(question), _parameter("form", TableFormat, "table")]
    parameters.append(_parameter("at", At, None))
    ask.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    ask.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return ask


def _parameters(question: Question) -> Iterator[inspect.Parameter]:
    """All are taken as text, so that a command refuses just what the route refuses, in the same words."""
    fields = question.parameters.model_fields
    for name in dict.fromkeys([*question.arguments, *fields]):
        field = fields[name]
        text: Any = list[str] if question.parameters.is_repeatable(name) else str
        default = inspect.Parameter.empty if field.is_required() else None
        if name in question.arguments:
            yield _parameter(name, Annotated[text | None, typer.Argument(help=field.description)], default)
            continue
        option = typer.Option(
            "--" + (field.alias or name).replace("_", "-"),
            help=field.description,
            metavar=_metavar(field),
            show_default=False if field.is_required() or field.default in (None, ()) else str(field.default),
            rich_help_panel="Number filters" if name.startswith(("min_", "max_")) else None,
        )
        yield _parameter(name, Annotated[text | None, option], default)


def _parameter(name: str, annotation: Any, default: Any = inspect.Parameter.empty) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _metavar(field: FieldInfo) -> str:
    def choices(annotation: Any) -> list[str]:
        if get_origin(annotation) is Literal:
            return list(get_args(annotation))
        inner = [choice for argument in get_args(annotation) for choice in choices(argument)]
        return ["NUMBER"] if annotation in (int, float) else inner

    return "|".join(choices(field.annotation)) or "TEXT"


def _list_queries(form: TableFormat = "table", queries: QueryFolders = None) -> None:
    """The stored queries, which `computekg query NAME` runs."""
    columns = ("name", "parameters", "question")
    rows = [
        (query.name, " ".join(parameter.name for parameter in query.parameters), query.question)
        for query in stored_queries(queries or ()).values()
    ]
    if form == "json":
        emit_json({"items": [dict(zip(columns, row, strict=True)) for row in rows], "total": len(rows)})
    elif form == "csv":
        emit(to_csv(columns, rows))
    else:
        show_table(columns, rows)
