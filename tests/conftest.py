import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from hydrobit import cli


@pytest.fixture(scope="session")
def data():
    """The folder of public data that is not part of the project."""
    folder = os.environ.get("HYDROBIT_DATA")
    if not folder:
        pytest.skip("set HYDROBIT_DATA to the folder of public catchment data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def reference():
    """Expected values on made-up weather, from an independent implementation."""
    return Path(__file__).parent / "reference"


@pytest.fixture
def command(capfd):
    """Run `hydrobit ARGUMENTS` in this process."""

    def run(*arguments):
        capfd.readouterr()
        status = cli.run([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run
