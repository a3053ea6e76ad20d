"""Model 00: the mean of the calibration period."""

import sys
from pathlib import Path

steps, mean, target = sys.argv[1:]
Path(target).write_text(f"{mean}\n" * int(Path(steps).read_text()))
