"""Fitting the bit-by-bit paper's models. Every function here sees calibration rows only."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
lazy from scipy.signal import lfilter

from hydrobit.errors import optional
lazy from hydrobit.scores import conditional_entropy, paper_bins

Series = NDArray[np.float64]
Weights = dict[str, list[Any]]

# The paper's factor from mm an hour to m³/s. Its area of 113 km² would give 31.39.
TO_DISCHARGE = 31.8888888
EPOCHS = 100
_UNITS = 5
_BATCH = 256


def retention(rain: Series, flow: Series) -> dict[str, int]:
    """The bucket's best K in whole hours, by the paper's information loss and by NSE."""
    hours = np.arange(2, 201)
    losses, errors = [], []
    for k in hours:
        simulated = lfilter([TO_DISCHARGE / k], [1, 1 / k - 1], rain)
        losses.append(conditional_entropy(observed=flow, simulated=simulated, edges=paper_bins()))
        errors.append(np.mean((simulated - flow) ** 2))
    return {"information_loss": int(hours[np.argmin(losses)]), "nse": int(hours[np.argmin(errors)])}


def autoregression(flow: Series) -> list[float]:
    """The least-squares AR(3): its constant, then the weights of the last three flows."""
    past = sliding_window_view(flow[:-1], 3)[:, ::-1]
    design = np.column_stack([np.ones(len(past)), past])
    return [float(value) for value in np.linalg.lstsq(design, flow[3:])[0]]


def train_lstm(rain: Series, flow: Series, seed: int, epochs: int = EPOCHS) -> Weights:
    """Weights for programs/lstm.py, in the layout of Keras."""
    torch = optional("torch", "neural")
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        memory, output = torch.nn.LSTM(1, _UNITS, batch_first=True), torch.nn.Linear(_UNITS, 1)
    mean, spread = flow.mean(), flow.std()
    _train(
        torch.nn.ModuleList([memory, output]),
        lambda past: output(memory(past[..., None])[0][:, -1]),
        sliding_window_view(rain[:-1], 20),
        (flow[20:] - mean) / spread,
        seed,
        epochs,
    )
    return {
        "lstm_1/kernel": memory.weight_ih_l0.T.tolist(),
        "lstm_1/recurrent_kernel": memory.weight_hh_l0.T.tolist(),
        "lstm_1/bias": (memory.bias_ih_l0 + memory.bias_hh_l0).tolist(),
        "dense_1/kernel": (output.weight.T * spread).tolist(),
        "dense_1/bias": (output.bias * spread + mean).tolist(),
    }


def train_perceptron(flow: Series, seed: int, epochs: int = EPOCHS) -> Weights:
    """Weights for programs/perceptron.py, in the layout of Keras."""
    torch = optional("torch", "neural")
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        hidden, output = torch.nn.Linear(3, _UNITS), torch.nn.Linear(_UNITS, 1)
    network = torch.nn.Sequential(hidden, torch.nn.Softplus(), output)
    # Training is on scaled flows; the scale then goes into the weights.
    spread = flow.std()
    past = sliding_window_view(flow[:-1], 3)[:, ::-1]
    _train(network, network, past / spread, flow[3:] / spread, seed, epochs)
    return {
        "dense_1/kernel": (hidden.weight.T / spread).tolist(),
        "dense_1/bias": hidden.bias.tolist(),
        "dense_2/kernel": (output.weight.T * spread).tolist(),
        "dense_2/bias": (output.bias * spread).tolist(),
    }


def _train(
    network: Any,
    predict: Callable[[Any], Any],
    inputs: Series,
    targets: Series,
    seed: int,
    epochs: int,
) -> None:
    """Adam on squared error. The last 30% of the rows are held back to choose the epoch."""
    torch = optional("torch", "neural")
    given, wanted = (torch.tensor(array.astype(np.float32)) for array in (inputs, targets[:, None]))
    split = int(0.7 * len(wanted))
    optimiser = torch.optim.Adam(network.parameters(), lr=0.01)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs)
    order = torch.Generator().manual_seed(seed)

    def error(rows: Any) -> Any:
        return torch.nn.functional.mse_loss(predict(given[rows]), wanted[rows])

    # One thread is the fastest for so small a network, and makes a seed repeat exactly.
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    history = []
    try:
        for _ in range(epochs):
            for batch in torch.randperm(split, generator=order).split(_BATCH):
                optimiser.zero_grad()
                error(batch).backward()
                optimiser.step()
            schedule.step()
            with torch.no_grad():
                held_back = float(error(slice(split, None)))
            history.append((held_back, copy.deepcopy(network.state_dict())))
    finally:
        torch.set_num_threads(threads)
    network.load_state_dict(min(history, key=lambda epoch: epoch[0])[1])
