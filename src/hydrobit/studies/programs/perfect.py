"""Model 01: the observations themselves."""

import sys
from pathlib import Path

source, target = map(Path, sys.argv[1:])
with source.open() as flows, target.open("w") as output:
    output.writelines(f"{float(flow):.4f}\n" for flow in flows)
