"""Writes `computekg/api/signatures.py` from the table of questions: `python -m tests.api.signatures`."""

from collections import defaultdict
from pathlib import Path

from computekg.analysis.questions import COMMANDS, GROUPS
from computekg.api import signatures
from computekg.store.tags import TagList

FILE = Path(signatures.__file__)
HEAD = '''"""The question methods' types, for type checkers. `python -m tests.api.signatures` writes this file."""

from typing import TYPE_CHECKING, Any, Literal, overload

if TYPE_CHECKING:
'''


def source():
    imported, methods = defaultdict(set), []

    def add(command, arguments, reply, summary, is_overload=False):
        if reply:
            imported[reply.__module__].add(reply.__name__)
        head = f"def {command}({', '.join(['self', *arguments, '**parameters: Any'])})"
        lines = [f"{head} -> {reply.__name__ if reply else 'Any'}:", f'    """{summary}."""']
        methods.append("".join(f"        {line}\n" for line in ["@overload"] * is_overload + lines))

    for command, questions in COMMANDS.items():
        for place, (what, question) in enumerate(questions.items()):
            arguments = [f"{name}: str" for name in question.arguments]
            if question.takes_more:
                arguments[-1] = f"*{arguments[-1]}"
            if command in GROUPS:
                arguments.insert(0, f'what: Literal["{what}"]' + ("" if place else " = ..."))
            add(command, arguments, question.replies[-1], question.summary, command in GROUPS)
        if command == "list":
            add(command, ['what: Literal["tags"]'], TagList, "The tags, which `at` answers from", True)
        if command in GROUPS:
            add(command, ["what: str"], None, GROUPS[command], True)
            add(command, ["*arguments: Any"], None, GROUPS[command])
    imports = "".join(
        f"    from {module} import {', '.join(sorted(imported[module]))}\n" for module in sorted(imported)
    )
    return f"{HEAD}{imports}\n\nclass Signatures:\n    if TYPE_CHECKING:\n\n" + "\n".join(methods)


if __name__ == "__main__":
    FILE.write_text(source(), encoding="utf-8")
