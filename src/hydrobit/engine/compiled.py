"""Running one structure on many parameter sets."""

import ctypes
import math
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from numpy.typing import ArrayLike

from hydrobit.engine.compiler import jit, kernel
from hydrobit.engine.inputs import Array, Inputs
from hydrobit.engine.layout import Layout, pending_key
from hydrobit.models.model import Model
from hydrobit.models.wiring import wire
from hydrobit.runtime.runner import Runner, threads

State = Mapping[str, ArrayLike]
"""Each state's value, and each lag's coming outflows in mm a day along the first axis.
A further last axis gives each set its own."""
VALUES_A_CALL = 1 << 19
"""About how much one call computes: a thread's share of the work, between checks for Ctrl-C."""

# Once glibc has freed this much, it reuses the memory of each run's flows. Until then it maps
# their pages afresh, which costs a fit a tenth of its time.
np.empty(1 << 24, np.uint8)


@dataclass(frozen=True)
class Simulation:
    series: dict[str, Array]
    """Each output as [time, set]: fluxes in mm per step, and storages at the end of the step."""
    _layout: Layout
    _blocks: Array
    _sets: int

    @property
    def discharge(self) -> Array:
        return self.series["discharge"]

    @property
    def state(self) -> dict[str, Array]:
        """Every set's state after the last step."""
        rows = self._blocks.swapaxes(0, 1).reshape(self._layout.block_rows, -1)[:, : self._sets]
        return {name: rows[place] for name, place in self._layout.states.items()}


def _aligned(dtype: np.dtype, *shape: int) -> tuple[Array, int]:
    """An uninitialised array that starts on a cache line, and its address."""
    spare = np.empty(math.prod(shape) * dtype.itemsize + 64, np.uint8)
    address = ctypes.addressof(ctypes.c_char.from_buffer(spare.data))
    return np.ndarray(shape, dtype, spare, -address % 64), address + -address % 64


@cache
def _constant(value: float) -> Array:
    """A series that has this value at every step."""
    return np.broadcast_to(np.float64(value), 2)


class CompiledModel:
    """A structure for one precision and count of lanes.

    Elements are compiled one by one and shared by all structures, so a new structure of known
    elements costs no compilation.
    """

    def __init__(self, model: Model, target: jit.Target) -> None:
        self.model, self.target, self.wiring = model, target, wire(model)
        self.dtype = np.dtype(f"f{target.precision // 8}")
        self._driver = jit.Function(
            jit.Target(target.processor, 1, 64).address(kernel.write_driver)
        )
        columns = list(model.definitions)
        self._lags = {
            pending_key(stage.label, name): (columns.index(stage.names[lag.time]), lag)
            for stage in self.wiring.stages
            for name, lag in stage.equations.lags.items()
        }

    def run(
        self,
        parameters: Array,
        inputs: Inputs,
        *,
        state: State | None = None,
        outputs: tuple[str, ...] = ("discharge",),
        workers: Runner | int | None = 1,
    ) -> Simulation:
        """Run each of the `parameters` [set, parameter], from `state` or else the initial one.

        The `outputs` are the wiring's, or its totals over the catchment.
        """
        if not self.wiring.weather <= inputs.series.keys():
            inputs.check(self.model)
        lanes, sets, steps = self.target.lanes, len(parameters), len(inputs)
        count = -(-sets // lanes)
        per_lane = frozenset(n for n in self.wiring.inputs if inputs.series[n].ndim > 1)
        layout = _layout(self, self._taps(parameters, inputs, state), outputs, per_lane)

        rows = np.zeros((layout.block_rows, count * lanes))
        rows[0], rows[layout.parameters, :sets] = inputs.step_days, parameters.T
        for name, place in layout.states.items() if state else ():
            saved = np.asarray(state[name])  # type: ignore[index]
            if isinstance(place, slice):
                saved, place = (
                    saved.reshape(len(saved), -1),
                    slice(place.start, place.start + len(saved)),
                )
            rows[place, :sets] = saved
        rows[:, sets:] = rows[:, sets - 1 : sets]  # Spare lanes repeat a set, so they converge too.
        blocks, first_block = _aligned(self.dtype, count, layout.block_rows, lanes)
        blocks[:] = rows.reshape(-1, count, lanes).swapaxes(0, 1)

        sources = [self._source(source, inputs, count * lanes) for source in layout.sources]
        results, first_result = _aligned(self.dtype, len(outputs), steps, count * lanes)
        ends = [word for one in sources for word in (one.ctypes.data, one.strides[0])]
        for number in range(len(outputs)):
            ends += [first_result + number * results.strides[0], results.strides[1]]
        stride = max(VALUES_A_CALL // (lanes * steps + 1), 1)

        def advance(first: int) -> None:
            _scratch, scratch = _aligned(self.dtype, layout.scratch_rows, lanes)
            frame = [first_block, scratch, 0, blocks.strides[0], steps, not state, *ends]
            words = (ctypes.c_int64 * len(frame))(*frame)
            self._driver(layout.table, words, first, min(stride, count - first))

        if count <= stride:
            advance(0)
        else:
            with (
                nullcontext(workers) if isinstance(workers, Runner) else threads(workers) as runner
            ):
                runner.map(advance, range(0, count, stride))
        return Simulation(
            dict(zip(outputs, results[:, :, :sets], strict=True)), layout, blocks, sets
        )

    def lag_steps(self, parameters: Array, step_days: float) -> Array:
        """About how many steps all of each set's unit hydrographs last together."""
        spans = np.zeros(parameters.shape[1])
        for column, lag in self._lags.values():
            spans[column] += lag.span / step_days
        return np.asarray(parameters @ spans)

    def _taps(self, parameters: Array, inputs: Inputs, state: State | None) -> tuple[int, ...]:
        """The steps that each lag's longest unit hydrograph lasts, or its saved one."""
        longest = parameters.max(axis=0).tolist() if self._lags else []
        return tuple(
            max(
                lag.taps(longest[column], inputs.step_days),
                np.shape(state[key])[0] if state else 1,
            )
            for key, (column, lag) in self._lags.items()
        )

    def _source(self, source: object, inputs: Inputs, width: int) -> Array:
        if not isinstance(source, str):
            return _constant(source)
        if (values := inputs.series[source]).ndim == 1:
            return values
        padded = np.pad(values, ((0, 0), (0, width - values.shape[1])), "edge")
        return np.ascontiguousarray(padded, self.dtype)


@lru_cache(maxsize=2048)
def _layout(
    engine: CompiledModel, taps: tuple[int, ...], outputs: tuple[str, ...], per_lane: frozenset[str]
) -> Layout:
    lengths = dict(zip(engine._lags, taps, strict=True))
    return Layout(engine.model, engine.target, lengths, outputs, per_lane)


_compiled = lru_cache(maxsize=2048)(CompiledModel)


def compiled(
    model: Model, sets: int, precision: int = 64, processor: jit.Processor | None = None
) -> CompiledModel:
    """The model compiled for about this many sets at a time.

    Vectors several registers wide hide the latency of each operation. For one set, two lanes
    beat one, since bit manipulation then stays in the vector registers.
    """
    processor = processor or jit.host()
    widest = 4 * processor.register_bits // precision
    lanes = 2 if sets <= 2 else min(widest, max(widest // 4, 1 << (sets - 1).bit_length()))
    return _compiled(model.bare, jit.Target(processor, lanes, precision))
