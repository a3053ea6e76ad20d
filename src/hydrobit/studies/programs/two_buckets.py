"""Model 03: heavy rain to a fast store, the rest to a slow one."""

import sys
from pathlib import Path

fast = slow = 0.0
with Path(sys.argv[1]).open() as rains, Path(sys.argv[2]).open("w") as output:
    for rain in map(float, rains):
        fast += max(rain - 3.5, 0)
        slow += min(rain, 3.5)
        quick, base = fast / 10, slow / 80
        fast -= quick
        slow -= base
        output.write(f"{(quick + base) * 31.8888888:.4f}\n")
