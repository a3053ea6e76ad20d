"""Write the reference pages from the code."""

import ast
import inspect
import re
from itertools import pairwise
from pathlib import Path
from typing import get_args

import hydrobit as hb
from hydrobit import cli
from hydrobit.fitting import settings
from hydrobit.models.elements import BUILT_IN
from hydrobit.models.equations import resolve
from hydrobit.models.named import NAMED
from hydrobit.records.options import Options
from hydrobit.runtime.keywords import RunOptions
from hydrobit.scores import SCORES

DECLARATIONS = [Options, RunOptions, *(v for k, v in vars(settings).items() if "Options" in k)]
MEANINGS = {
    name: meaning
    for declaration in DECLARATIONS
    for name, meaning in re.findall(r"(?m)^(\w+)\n((?:    .*\n?)+)", inspect.getdoc(declaration))
}


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    cells = ((" ".join(str(cell).split()).replace("|", "\\|") for cell in line) for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def commands():
    yield "# Commands"
    yield (
        "Results go to standard output, and progress and warnings to standard error. The exit "
        "status is 0 when done, 1 on failure, 2 for bad input or usage, and 130 when interrupted."
    )
    shared = {}
    for name, app in subcommands(cli.application(), "hydrobit"):
        own, groups = [], {}
        for argument in app.assemble_argument_collection(parse_docstring=True):
            if argument.show and argument.parameter.help:
                group = argument.parameter.group[0].name if argument.parameter.group else ""
                row = f"`{argument.name}`", argument.parameter.help
                common = group in ("Data", "Fitting", "Search", "Running")
                (groups.setdefault(group, []) if common else own).append(row)
        shared = groups | shared
        yield f"## `{name}`"
        yield inspect.getdoc(app.default_command).split("\n\nParameters")[0]
        yield table(["Argument", "Meaning"], own)
        if groups:
            links = (f"[{group.lower()}](#{group.lower()}-options)" for group in groups)
            yield f"It also takes the options for {', '.join(links)}."
    for group, rows in shared.items():
        yield f"## {group} options"
        yield table(["Option", "Meaning"], rows)


def subcommands(app, prefix):
    for name in app:
        if not name.startswith("-"):
            if app[name].default_command:
                yield f"{prefix} {name}", app[name]
            else:
                yield from subcommands(app[name], f"{prefix} {name}")


def python():
    yield "# Python"
    yield "```python\nimport hydrobit as hb\n```"
    for name in hb.__all__:
        value = getattr(hb, name)
        yield f"## `hb.{name}`"
        yield described(name, value)
        if inspect.isclass(value) and (rows := list(members(value))):
            yield table(["Member", "Type", "Meaning"], rows)
    yield "## Options"
    yield "These are the keywords that `**options` stands for. They mirror the command's options."
    types = {name: kind for one in DECLARATIONS for name, kind in one.__annotations__.items()}
    yield table(
        ["Keyword", "Type", "Default", "Meaning"],
        (
            (f"`{name}`", f"`{typed(types[name])}`", settings.DEFAULTS.get(name) or "", meaning)
            for name, meaning in MEANINGS.items()
        ),
    )


def typed(annotation):
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    return re.sub(r"\b(?:\w+\.)+(?=\w)|ForwardRef", "", text).replace("'", "")


def members(kind):
    """A class's fields with the text under each, then its documented properties and methods."""
    body = ast.parse(inspect.getsource(kind)).body[0].body
    for node, after in pairwise([*body, None]):
        meaning = after.value.value if isinstance(after, ast.Expr) else ""
        if isinstance(node, ast.AnnAssign):
            yield f"`{node.target.id}`", f"`{typed(ast.unparse(node.annotation))}`", meaning
        elif isinstance(node, ast.Assign):
            yield f"`{node.targets[0].id}`", "", meaning
        elif isinstance(node, ast.FunctionDef) and node.name[0] != "_" and ast.get_docstring(node):
            yield f"`{node.name}`", "", ast.get_docstring(node).split("\n\n")[0]


def described(name, value):
    doc = inspect.getdoc(value) or ""
    if not inspect.isroutine(value):
        return doc
    plain, further = [], ""
    for p in inspect.signature(value).parameters.values():
        plain.append(p.replace(annotation=p.empty))
        if p.kind is p.VAR_KEYWORD:
            names = get_args(p.annotation)[0].__annotations__.keys() - Options.__annotations__
            listed = "".join(f", `{keyword}`" for keyword in sorted(names))
            further = f"\n\nIts [options](#options) are those of `read`{listed}."
    call = re.sub(r"=<[^,]*>", "=...", str(inspect.Signature(plain)))
    return f"```text\n{name}{call}\n\n{doc}\n```{further}"


def elements():
    yield "# Models and elements"
    yield "## Named models"
    yield table(
        ["Name", "Parameters", "Structure"],
        ((name, len(hb.model(name).definitions), f"`{text}`") for name, text in NAMED.items()),
    )
    yield "Fluxes are in mm a day, storages in mm, and `dt` in days."
    for name, element in BUILT_IN.items():
        yield f"## `{name}`"
        yield f"{element.summary}. After {element.source}."
        yield "```text\n" + "\n".join(resolve(element).lines()) + "\n```"
        if element.options:
            yield table(
                ["Option", "Meaning", "Formulas"],
                (
                    (f"`{n}`", o.summary, "; ".join(f"`{k} = {f}`" for k, f in o.formulas.items()))
                    for n, o in element.options.items()
                ),
            )
        if element.parameters:
            yield table(
                ["Parameter", "Meaning", "Unit", "From", "To", "Typical"],
                (
                    (
                        f"`{n}`",
                        p.meaning,
                        p.unit,
                        "one step" if p.duration else f"{p.low:g}",
                        f"{p.high:g}",
                        f"{p.typical:g}",
                    )
                    for n, p in element.parameters.items()
                ),
            )


def scores():
    yield "# Score catalogue"
    for name, score in SCORES.items():
        if score.function.__module__.startswith("hydrobit"):
            yield f"## `{name}`"
            yield f"```text\n{score.doc}\n```"


def pages():
    for page in (commands, python, elements, scores):
        text = "\n\n".join(filter(None, page()))
        yield Path(__file__).with_name(f"{page.__name__}.md"), f"{text}\n"


if __name__ == "__main__":
    for path, text in pages():
        path.write_text(text, encoding="utf-8")
