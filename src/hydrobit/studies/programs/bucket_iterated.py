"""Model 02d: a linear store with an iterative scheme."""

import sys
from pathlib import Path

storage = 0.0
with Path(sys.argv[1]).open() as rains, Path(sys.argv[2]).open("w") as output:
    for rain in rains:
        storage += float(rain)
        guess = storage / 64
        while abs((flow := (storage - guess) / 64) - guess) >= 0.001:
            guess = (guess + flow) / 2
        storage -= flow
        output.write(f"{flow * 31.8888888:.4f}\n")
