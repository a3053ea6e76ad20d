"""Model 02c: a linear store in whole numbers."""

import sys
from pathlib import Path

storage = 0
with Path(sys.argv[1]).open() as rains, Path(sys.argv[2]).open("w") as output:
    for rain in rains:
        storage += int(float(rain) + 0.5)
        flow = (storage + 32) // 64
        storage -= flow
        output.write(f"{flow * 32}\n")
