"""Model 05: AR(3) on observed flow."""

import sys
from pathlib import Path

last = second = third = 0.0
with Path(sys.argv[1]).open() as flows, Path(sys.argv[2]).open("w") as output:
    for row, flow in enumerate(flows):
        forecast = 0.0536 + 1.9916 * last - 1.3130 * second + 0.3104 * third
        output.write(f"{forecast if row >= 3 else 0:.4f}\n")
        last, second, third = float(flow), last, second
