"""Model 06: a neural network on the previous 3 observed flows."""

import json
import os
import sys
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Idle threads spin, which would count as work.
import numpy as np

flow = np.loadtxt(sys.argv[1])
layers = json.loads(Path(sys.argv[2]).read_text())
# As in the published output, the first 3 rows wrap round to the last.
past = np.column_stack([np.roll(flow, lag) for lag in (1, 2, 3)])
hidden = np.logaddexp(0, past @ layers["dense_1/kernel"] + layers["dense_1/bias"])
forecast = hidden @ layers["dense_2/kernel"] + layers["dense_2/bias"]
Path(sys.argv[3]).write_text("".join(f"{q:.4f}\n" for q in forecast[:, 0].tolist()))
