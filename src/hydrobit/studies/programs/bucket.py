"""Models 02 and 02a: a linear store."""

import sys
from pathlib import Path

retention = float(sys.argv[2])
storage = 0.0
with Path(sys.argv[1]).open() as rains, Path(sys.argv[3]).open("w") as output:
    for rain in rains:
        storage += float(rain)
        flow = storage / retention
        storage -= flow
        output.write(f"{flow * 31.8888888:.4f}\n")
