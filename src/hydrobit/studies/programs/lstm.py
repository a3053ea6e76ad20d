"""Model 04: an LSTM on the previous 20 hours of rain."""

import json
import os
import sys
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Idle threads spin, which would count as work.
import numpy as np

rain = np.loadtxt(sys.argv[1])
weights = {name: np.array(w) for name, w in json.loads(Path(sys.argv[2]).read_text()).items()}
hidden = cell = np.zeros((len(rain) - 20, 5))
for hour in range(20):
    gates = rain[hour : hour - 20, None] * weights["lstm_1/kernel"] + weights["lstm_1/bias"]
    gates += hidden @ weights["lstm_1/recurrent_kernel"]
    admit, keep, _, emit = np.hsplit(1 / (1 + np.exp(-gates)), 4)
    cell = keep * cell + admit * np.tanh(gates[:, 10:15])
    hidden = emit * np.tanh(cell)
flow = hidden @ weights["dense_1/kernel"] + weights["dense_1/bias"]
Path(sys.argv[3]).write_text("4.86\n" * 20 + "".join(f"{q:.4f}\n" for q in flow[:, 0].tolist()))
