"""Write the reference pages from the code."""

import inspect
import re
from pathlib import Path

import hydrobit as hb
from hydrobit import cli
from hydrobit.models import NAMED
from hydrobit.models.elements import BUILT_IN
from hydrobit.models.equations import resolve
from hydrobit.scores import SCORES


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
    for name, app in subcommands(cli.app, "hydrobit"):
        own, groups = [], {}
        for argument in app.assemble_argument_collection(parse_docstring=True):
            if argument.show and argument.parameter.help:
                group = argument.parameter.group[0].name if argument.parameter.group else ""
                row = f"`{argument.name}`", argument.parameter.help
                common = group in ("Data", "Fitting", "Search")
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
        for kind in value.__mro__ if value in (hb.Model, hb.Result) else ():
            members = {n: m for n, m in vars(kind).items() if n[0] != "_" and m.__doc__}
            rows = [(f"`{n}`", inspect.getdoc(m).split("\n\n")[0]) for n, m in members.items()]
            if rows:
                yield table(["Member", "Meaning"], rows)


def described(name, value):
    doc = inspect.getdoc(value) or ""
    if not inspect.isfunction(value):
        return doc if not doc.startswith(f"{name}(") else ""
    signature = inspect.signature(value)
    plain = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    call = re.sub(r"=<[^,]*>", "=...", str(inspect.Signature(plain)))
    return f"```text\n{name}{call}\n\n{doc}\n```"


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
                        "one step" if p.duration else p.low,
                        p.high,
                        p.typical,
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
