"""Running one structure on blocks of parameter sets."""

import math
import os
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, chain

import numpy as np

from hydrobit.engine.compiler import jit, kernel
from hydrobit.engine.inputs import Array, Forcing
from hydrobit.errors import InputError
from hydrobit.models import Model
from hydrobit.models.wiring import Stage, wire

MOST_FUSED = 4
State = Mapping[str, float | list[float]]
"""Each state's value, and each lag's pending outflows in mm a day."""


def worker_count(workers: int | None) -> int:
    """As many as asked for, or else the cores that this process may use."""
    if workers is not None:
        if not 1 <= workers <= 1024:
            raise InputError(f"--workers must lie between 1 and 1024, not {workers}.")
        return workers
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Trace:
    """One set's run in full: fluxes in mm per step, and storages at the end of each step."""

    flow: Array
    series: dict[str, Array]
    initial: State
    final: State


def _aligned(rows: int, width: int, dtype: np.dtype) -> Array:
    """Uninitialised rows that start on a cache line."""
    spare = np.empty(rows * width + 64 // dtype.itemsize, dtype)
    skip = -spare.ctypes.data % 64 // dtype.itemsize
    return spare[skip : skip + rows * width].reshape(rows, width)


class Machine:
    """A structure's stages, compiled for one precision and count of lanes.

    Elements are compiled one by one and shared by all structures, so a new structure of known
    elements costs no compilation.
    """

    def __init__(
        self, model: Model, lanes: int, bits: int, details: bool, processor: jit.Processor
    ) -> None:
        self.model, self.lanes, self.details = model, lanes, details
        self.dtype = np.dtype(f"f{bits // 8}")
        self.wiring = wire(model)
        self._weather, stages = self.wiring.forcing, self.wiring.stages
        self.names = [name for stage in stages for name in stage.names.values()]
        order = list(model.definitions)
        self._columns = [order.index(name) for name in self.names]
        # One set has no neighbours to fill the processor's waits, so a small model's stages
        # share a loop and overlap instead.
        self._group = len(stages) if lanes == 2 and len(stages) <= MOST_FUSED else 1
        equations = tuple(stage.equations for stage in stages)
        self._functions = [
            processor.address(
                kernel.write_stages, lanes, bits, equations[i : i + self._group], details
            )
            for i in range(0, len(stages), self._group)
        ] * self._group
        self._copy = processor.address(kernel.write_copy, lanes, bits)
        self._driver = jit.Function(processor.address(kernel.write_driver, 1, 64))
        self._lags = [
            [(self.names.index(stage.names[lag.time]), lag.span) for lag in lags.values()]
            for stage, lags in ((stage, stage.equations.lags) for stage in stages)
        ]
        self._one = np.ones(1, self.dtype)

    def run(self, sets: Array, forcing: Forcing, workers: int = 1) -> Array:
        """Flows in mm per step, as [time, set], for `sets` as [set, parameter]."""
        forcing = self._accept(forcing)
        firsts = range(0, len(sets), self.lanes)
        flows = _aligned(len(forcing), len(firsts) * self.lanes, self.dtype)

        def block(first: int) -> None:
            self._block(sets[first : first + self.lanes], forcing, flows[:, first:], None)

        if min(workers, len(firsts)) > 1:
            with ThreadPoolExecutor(workers) as pool:
                list(pool.map(block, firsts))
        else:
            for first in firsts:
                block(first)
        return flows[:, : len(sets)]

    def trace(self, values: Array, forcing: Forcing, state: State | None = None) -> Trace:
        forcing = self._accept(forcing)
        names = [
            f"{stage.label}_{name}" if stage.label else ""
            for stage in self.wiring.stages
            for name in (*stage.equations.outputs, *stage.equations.details)
        ]
        table = np.empty((len(forcing), 1 + len(names)))
        initial = state or self._block(values[None], forcing.part(0, 0), table, None)
        final = self._block(values[None], forcing, table, state)
        series = {name: table[:, 1 + column] for column, name in enumerate(names) if name}
        return Trace(table[:, 0], series, initial, final)

    def _accept(self, forcing: Forcing) -> Forcing:
        if not self._weather <= forcing.known:
            forcing.check(self.model)
        if forcing.numbers.dtype == self.dtype:
            return forcing
        return forcing.part(0, len(forcing), self.dtype.type)

    def _block(self, sets: Array, forcing: Forcing, result: Array, state: State | None) -> State:
        """Run up to `lanes` sets into the first columns of `result`."""
        stages, sets = self.wiring.stages, sets[:, self._columns]
        longest = sets.max(axis=0).tolist()
        taps = [
            max(
                (math.ceil(longest[i] * span / forcing.step_days * 1.00001) for i, span in lags),
                default=0,
            )
            for lags in self._lags
        ]
        if state:
            taps = [
                max([n, *map(len, _pending(s, state))]) for s, n in zip(stages, taps, strict=True)
            ]
        sizes = (kernel.state_rows(s.equations, n) for s, n in zip(stages, taps, strict=True))
        *homes, first_stream = accumulate(sizes, initial=len(self.names))
        extra = sum(len(stage.equations.details) for stage in stages) if self.details else 0
        rows = first_stream + (self.wiring.streams + extra) * kernel.CHUNK
        memory = _aligned(rows, self.lanes, self.dtype)
        memory[:first_stream] = 0
        memory[: len(self.names)] = sets[-1:].T  # Spare lanes repeat a set, so they converge too.
        memory[: len(self.names), : len(sets)] = sets.T
        cells = list(self._cells(homes, taps)) if self.details else []
        for name, place in cells if state else ():
            saved = np.atleast_1d(state[name])  # type: ignore[index]
            memory[place, 0][: len(saved)] = saved

        base, row, weather = memory.ctypes.data, memory.strides[0], forcing.numbers.ctypes.data
        streams = range(base + first_stream * row, base + rows * row, kernel.CHUNK * row)
        spare = iter(streams[self.wiring.streams :])
        tables, copies, parameters = [], [(streams[self.wiring.outlet], weather)], base
        for stage, function, home, length in zip(stages, self._functions, homes, taps, strict=True):
            outputs = [streams[number] for number in stage.outputs.values()]
            if self.details:
                outputs += [next(spare) for _ in stage.equations.details]
                fluxes = len(outputs) - len(stage.equations.storages)
                scales = [weather] * fluxes + [self._one.ctypes.data] * len(outputs)
                copies += zip(outputs, scales, strict=False)
            inputs = [streams[number] for number in stage.inputs.values()]
            head = [function, parameters, base + home * row, weather, length, not state]
            tables.append(head + inputs + outputs)
            parameters += len(stage.names) * row
        target, stride = result.ctypes.data, result.strides[0]
        for column, (stream, scale) in enumerate(copies):
            tables.append([self._copy, stream, target + column * row, stride, scale])
        tables[: self._group] = [list(chain.from_iterable(tables[: self._group]))]
        offsets = accumulate(map(len, tables[:-1]), initial=len(tables))
        words = np.array([*offsets, *chain.from_iterable(tables)], np.uint64)
        self._driver(words.ctypes.data, len(tables), len(forcing))
        return {
            name: memory[place, 0].tolist()
            if name.endswith("_pending")
            else memory[place][0, 0].item()
            for name, place in cells
        }

    def _cells(self, homes: list[int], taps: list[int]) -> Iterator[tuple[str, slice]]:
        """Where each state lies in a block's memory."""
        for stage, home, length in zip(self.wiring.stages, homes, taps, strict=True):
            for row, name in enumerate(stage.equations.initial, home):
                yield f"{stage.label}_{name}", slice(row, row + 1)
            first = home + len(stage.equations.initial) + length
            for name in stage.equations.lags:
                yield f"{stage.label}_{name}_pending", slice(first, first + length)
                first += 2 * length + kernel.CHUNK


def _pending(stage: Stage, state: State) -> list[Array]:
    return [np.atleast_1d(state[f"{stage.label}_{name}_pending"]) for name in stage.equations.lags]


_machine = lru_cache(maxsize=2048)(Machine)


def machine(
    model: Model,
    sets: int,
    bits: int = 64,
    *,
    details: bool = False,
    processor: jit.Processor | None = None,
) -> Machine:
    """The machine for about this many sets at a time.

    Vectors several registers wide hide the latency of each operation.
    """
    processor = processor or jit.host()
    widest = 4 * processor.register_bits // bits
    lanes = min(widest, max(widest // 4, 1 << (sets - 1).bit_length()))
    if sets <= 2:
        # Two lanes beat one, since bit manipulation then stays in the vector registers.
        lanes = 1 if details else 2
    return _machine(model.bare, lanes, bits, details, processor)
