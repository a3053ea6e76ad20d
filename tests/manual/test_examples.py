"""Every example of the manual runs. They take minutes, so `pytest -m manual` asks for them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.manual
ROOT = Path(__file__).parents[2]
BLOCKS = {
    page.name: re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
CODE = {"sh", "python"}


def test_no_command_stands_outside_an_example():
    for page, blocks in BLOCKS.items():
        for kind, text in blocks:
            assert kind in CODE or not re.search(r"^(hydrobit|import) ", text, re.M), page


@pytest.mark.parametrize("page", [page for page in BLOCKS if CODE & dict(BLOCKS[page]).keys()])
def test_the_examples_of_a_page_run(page, own_files):
    """The README's two installing commands are run by .ci/run."""
    if page == "bit-by-bit.md":
        if not (data := os.environ.get("HYDROBIT_DATA")):
            pytest.skip("HYDROBIT_DATA is not set")
        (own_files / "dornbirnerach").symlink_to(Path(data, "dornbirnerach").resolve())
    steps = ["import subprocess"]
    for kind, text in BLOCKS[page]:
        if kind == "toml" and (name := re.match(r"# (\w+\.toml)", text)):
            (own_files / name[1]).write_text(text, "utf-8")
        elif kind == "sh" and "-m venv" not in text:
            steps.append(f"subprocess.run(['sh', '-ec', {text!r}], check=True)")
        elif kind == "python":
            steps.append(text)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        [sys.executable, "-c", "\n".join(steps)],
        cwd=own_files,
        env=os.environ | {"PATH": path},
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr.decode()
