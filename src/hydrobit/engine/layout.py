"""Where everything lies in a run's memory, which is counted in rows of one number for each lane.

Each block of sets has its rows: the step's length, the parameters, and the states. The streams
between stages and the lags' work space are scratch rows, which one block after another reuses.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate

import numpy as np

from hydrobit.engine.compiler import jit, kernel
from hydrobit.models.model import Model
from hydrobit.models.wiring import Stream, wire

MAX_FUSED = 3


def pending_key(label: str, lag: str) -> str:
    """The name of a lag's coming outflows in a state."""
    return f"{label}_{lag}_pending"


class Layout:
    """The table that the driver runs, for one choice of outputs and of the lags' lengths."""

    def __init__(
        self,
        model: Model,
        target: jit.Target,
        taps: Mapping[str, int],
        outputs: Sequence[str],
        per_lane: frozenset[str],
    ) -> None:
        wiring, self._taps, self._row = wire(model), taps, target.row_bytes
        self._values = {name: row for row, name in enumerate((None, *model.definitions))}
        self.parameters = slice(1, len(self._values))
        self.states: dict[str, int | slice] = {}
        self.block_rows, self.scratch_rows = len(self._values), 0
        self._streams: dict[Stream, int] = {}

        self._stages, wanted = wiring.giving(outputs)
        read = {*wanted, *(stream for stage in self._stages for stream in stage.inputs.values())}
        stages = [
            (stage.equations, any((number, name) in read for name in stage.equations.details))
            for number, stage in enumerate(self._stages)
        ]
        words = [
            [self._word(number, slot) for slot in kernel.slots(*stage)]
            for number, stage in enumerate(stages)
        ]
        # One set has no neighbours to fill the processor's waits, so a small model's stages
        # share a loop and overlap instead.
        size = max(len(stages), 1) if target.lanes == 2 and len(stages) <= MAX_FUSED else 1
        calls = [
            [target.address(kernel.write_stages, tuple(stages[i : i + size]))]
            + [word for own in words[i : i + size] for word in own]
            for i in range(0, len(stages), size)
        ]
        self.sources = [
            s for s in {**self._streams, **dict.fromkeys(wanted)} if type(s) is not tuple
        ]
        """The inputs and constants, in the frame's order. The outputs follow them there."""
        kinds = ["input" if s in per_lane else "shared input" for s in self.sources]
        kinds += ["storage" if wiring.is_stored(name) else "flux" for name in outputs]
        transfers = [
            [target.address(kernel.write_transfer, kind), self._stream(stream), position, 0]
            for number, (kind, stream) in enumerate(zip(kinds, self.sources + wanted, strict=True))
            for position in [len(kernel.FRAME) + 2 * number]
        ]
        calls = transfers[: len(self.sources)] + calls + transfers[len(self.sources) :]
        positions = accumulate(map(len, calls[:-1]), initial=1 + len(calls))
        self._table = np.array([len(calls), *positions, *[*call for call in calls]], np.uint64)
        self.table = self._table.ctypes.data

    def _word(self, number: int, slot: kernel.Slot) -> int:
        stage, (kind, name) = self._stages[number], slot
        if kind == "value":
            return self._values[stage.names.get(name)] * self._row
        if kind == "stream":
            return self._stream(stage.inputs.get(name, (number, name)))
        first = self.block_rows
        if kind == "state":
            self.states[f"{stage.label}_{name}"], self.block_rows = first, first + 1
            return first * self._row
        taps = self._taps[key := pending_key(stage.label, name)]
        if kind == "pending":
            self.states[key], self.block_rows = slice(first, first + taps), first + taps
            return first * self._row
        rows = {"weights": taps, "due": taps + kernel.CHUNK, "reach": 1}
        return taps if kind == "taps" else self._scratch(rows[kind])

    def _stream(self, stream: Stream) -> int:
        if stream not in self._streams:
            self._streams[stream] = self._scratch(kernel.CHUNK)
        return self._streams[stream]

    def _scratch(self, rows: int) -> int:
        self.scratch_rows += rows
        return (self.scratch_rows - rows) * self._row
