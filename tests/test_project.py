"""The manual runs, the reference is current, and imports run one way."""

import ast
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LAYERS = "cli studies comparison batches uses results report export uncertainty discovery".split()
LAYERS += "fitting cost scores engine models records runtime errors".split()


def test_imports_run_downwards():
    for path in (ROOT / "src" / "hydrobit").rglob("*.py"):
        own = path.relative_to(ROOT / "src" / "hydrobit").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_bytes())) if own in LAYERS else ():
            if isinstance(node, ast.ImportFrom) and node.module.startswith("hydrobit"):
                for name in node.names:
                    used = f"{node.module}.{name.name}".split(".")[1]
                    assert LAYERS.index(used) >= LAYERS.index(own), f"{path} imports {used}"


def test_help_loads_nothing_heavy():
    script = "import sys; from hydrobit import cli; cli.run(['--help']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "discover" in loaded
    assert not {"numpy", "pandas", "llvmlite"} & set(loaded.split())


def test_the_reference_pages_are_current():
    script = ROOT / "docs" / "reference" / "generate.py"
    for path, text in runpy.run_path(str(script))["pages"]():
        assert path.read_text(encoding="utf-8") == text, f"Run {script}"


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md", "docs/extending.md"])
def test_the_code_of_a_page_runs(page, tmp_path):
    """The README's two installing commands are run by .ci/run."""
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)
    steps = [
        code if kind == "python" else f"subprocess.run({code!r}, shell=True, check=True)"
        for kind, code in ((k, c if k == "python" else f"set -e\n{c}") for k, c in blocks)
        if "-m venv" not in code
    ]
    assert steps
    (tmp_path / "page.py").write_text("\n".join(["import subprocess", *steps]), encoding="utf-8")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        [sys.executable, "page.py"],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr.decode()


def test_links_outside_the_manual_lead_somewhere():
    """MkDocs checks those within it."""
    for page in ROOT.glob("*.md"):
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (ROOT / target).exists(), f"{page.name} links to {target}"
