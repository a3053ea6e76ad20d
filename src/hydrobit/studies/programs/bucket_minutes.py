"""Model 02b: a linear store in one-minute steps."""

import sys
from pathlib import Path

storage = hourly = 0.0
with Path(sys.argv[1]).open() as rains, Path(sys.argv[2]).open("w") as output:
    for minute, rain in enumerate(rains, 1):
        storage += float(rain)
        flow = storage / (64 * 60)
        storage -= flow
        hourly += flow
        if minute % 60 == 0:
            output.write(f"{hourly * 31.8888888:.4f}\n")
            hourly = 0.0
