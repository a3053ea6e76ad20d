"""The manual runs, the reference is current, and imports run one way."""

import ast
import inspect
import re
import runpy
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path
from typing import get_args

import pytest

import hydrobit as hb
from hydrobit.models.elements import BUILT_IN

ROOT = Path(__file__).parent.parent
SOURCE = ROOT / "src"
LAYERS = [
    *("cli", "studies", "comparison", "batches", "regional", "uses", "results", "report", "export"),
    *("uncertainty", "discovery", "fitting", "cost", "scores", "engine", "models", "records"),
    *("runtime", "errors"),
]


def imports():
    """For each module, those that it imports anywhere: in functions and for types too."""
    files = {
        ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): path
        for path in SOURCE.rglob("*.py")
    }
    return {
        module: {
            full if (full := f"{node.module}.{name.name}") in files else node.module
            for node in ast.walk(ast.parse(path.read_bytes()))
            if isinstance(node, ast.ImportFrom) and node.module.startswith("hydrobit")
            for name in node.names
        }
        for module, path in files.items()
    }


def test_imports_run_downwards_and_never_in_a_circle():
    graph = imports()
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)
    for module, used in graph.items():
        for other in used if module not in ("hydrobit", "hydrobit.__main__") else ():
            own, theirs = (LAYERS.index(name.split(".")[1]) for name in (module, other))
            assert theirs >= own, f"{module} imports {other}"
            assert ".compiler" not in other or ".engine" in module, f"{module} imports {other}"


def test_the_search_names_no_element():
    words = set(BUILT_IN) - {"precipitation", "evaporation"}  # These also name series and fluxes.
    for path in (SOURCE / "hydrobit" / "discovery").glob("*.py"):
        nodes = ast.walk(ast.parse(path.read_bytes()))
        assert not words & {node.value for node in nodes if isinstance(node, ast.Constant)}, path


def test_public_keywords_are_typed_and_documented():
    for function in filter(inspect.isroutine, (getattr(hb, name) for name in hb.__all__)):
        for name, parameter in inspect.signature(function).parameters.items():
            assert parameter.annotation is not parameter.empty, (function, name)
            if parameter.kind is parameter.VAR_KEYWORD:
                (declaration,) = get_args(parameter.annotation)
                assert declaration.__annotations__.keys() <= described().keys()
            elif parameter.kind is not parameter.VAR_POSITIONAL:
                assert re.search(rf"(?m)^(\w+, )*{name}\b", inspect.getdoc(function)), (
                    function,
                    name,
                )


def test_signatures_can_be_read_without_the_extras():
    """Annotations are evaluated when `help` or an editor asks for them."""
    script = """
import inspect, sys
sys.modules.update(dict.fromkeys(["xarray", "distributed", "pymoo", "torch"]))
import hydrobit as hb
for value in (getattr(hb, name) for name in hb.__all__):
    members = vars(value).values() if inspect.isclass(value) else [value]
    for member in (getattr(one, "fget", getattr(one, "__func__", one)) for one in members):
        if inspect.isfunction(member):
            print(member.__qualname__, inspect.signature(member))
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "\nResult.save (self" in printed


def described():
    return runpy.run_path(str(ROOT / "docs" / "reference" / "generate.py"))["MEANINGS"]


@pytest.mark.parametrize(
    ("work", "needless"),
    [
        ("from hydrobit import cli; cli.run(['--help'])", {"numpy", "pandas", "llvmlite"}),
        ("hb.score(observed=[1, 2, 4], simulated=[1, 2, 3])", {"pandas", "llvmlite"}),
        ("hb.calibrate('GR4J', hb.example())", {"pydantic", "scipy", "sympy", "vl_convert"}),
    ],
)
def test_nothing_heavy_is_loaded_before_it_is_needed(work, needless):
    script = f"import sys, hydrobit as hb; {work}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert len([name for name in loaded if name.startswith("hydrobit.")]) > 5
    assert not needless & set(loaded)


def test_the_reference_pages_are_current():
    script = ROOT / "docs" / "reference" / "generate.py"
    for path, text in runpy.run_path(str(script))["pages"]():
        assert path.read_text(encoding="utf-8") == text, f"Run {script}"


def test_links_outside_the_manual_lead_somewhere():
    """MkDocs checks those within it."""
    for page in ROOT.glob("*.md"):
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (ROOT / target).exists(), f"{page.name} links to {target}"
