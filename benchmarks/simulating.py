"""Simulation through `hydrobit.simulate`, on one core, in ns per step and parameter set."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
import peers
from skill import dornbirnerach
from timing import catchment, fastest, process, row

import hydrobit as hb
from hydrobit.engine.compiled import compiled
from hydrobit.engine.compiler import jit
from hydrobit.engine.inputs import inputs_of
from hydrobit.fitting.space import Space

LARGE = (
    "precipitation(seasonal) > evaporation > snow(bands, radiation, cover) > interception"
    " > soil(percolation)[store(threshold) > lag, groundwater(power)] > channel"
)


def sets_of(name, count, width=None):
    """Drawn as a search draws them, around typical values, or else over the whole ranges."""
    space, rng = Space(hb.model(name), 1.0, {}), np.random.default_rng(1)
    points = rng.random((count, len(space)))
    if width is None:
        points = (space.typical + space.spread * (2 * points - 1)).clip(0, 1)
    return pd.DataFrame(space.values(points), columns=list(space.parameters))


def ours(name, record, sets, **options):
    given = sets if len(sets) > 1 else sets.iloc[0].to_dict()
    seconds = fastest(lambda: hb.simulate(name, record, given, workers=1, **options))
    return 1e9 * seconds / len(record) / len(sets)


def theirs(run, record, sets):
    few = sets.to_numpy()[:48]
    return 1e9 * fastest(lambda: [run(values) for values in few], repeat=3) / len(record) / len(few)


def m04_rows(label, record, targets, width=None):
    sets = sets_of("M04", 1024, width)
    run = peers.superflexpy_m04(record.precipitation, record.pet)
    peer = theirs(run, record, sets)
    for precision, target in targets.items():
        time = ours("M04", record, sets, precision=precision)
        yield row(f"M04, 1,024 sets, {precision}, {label}", time, "SuperflexPy", peer, target, "ns")


def one_set_row(name, record, run, peer, target):
    singles = [sets_of(name, 8)[i : i + 1] for i in range(8)]
    times = [(ours(name, record, one), theirs(run, record, one)) for one in singles]
    mine, other = np.mean(times, axis=0)
    return row(f"{name}, one set", mine, peer, other, target, "ns")


def rows():
    record, both = hb.example(), {"single": 250, "double": 80}
    yield from m04_rows("10 years", record, both)
    yield from m04_rows("whole ranges", record, both, width=1)
    others = {
        "2 years": ("fr_J171171001", 730),
        "30 years": ("ch_2034", 10957),
        "dry river": ("us_09447800", 3652),
    }
    for label, (name, steps) in others.items():
        yield from m04_rows(label, catchment(name, steps), {"single": 250})
    run = peers.superflexpy_m04(record.precipitation, record.pet)
    yield one_set_row("M04", record, run, "SuperflexPy", 6)

    run = peers.grsuite_gr4j(record.dates.to_numpy(), record.precipitation, record.pet)
    sets = sets_of("GR4J", 1024)
    for precision in both:
        time = ours("GR4J", record, sets, precision=precision)
        yield row(
            f"GR4J, 1,024 sets, {precision}", time, "grsuite", theirs(run, record, sets), 20, "ns"
        )
    yield one_set_row("GR4J", record, run, "grsuite", 1.5)

    hourly = dornbirnerach()
    hourly = replace(hourly, data=hourly.data.assign(pet=0.07, temperature=5.0))
    for label, name, fixed in (
        ("M04", "M04", {}),
        ("M05, lag of 10 days", "M05", {"lag_time": 10}),
        ("a large tree", LARGE, {}),
    ):
        sets = sets_of(name, 256).assign(**fixed)
        times = [ours(name, data, sets, precision="single") for data in (hourly, record)]
        yield row(f"An hourly step of {label}", times[0], "a daily step", times[1], 0.5, "ns")

    for label, name in (("M04", "M04"), ("a large tree", LARGE)):
        sets, inputs = sets_of(name, 1).to_numpy(), inputs_of(record).part(0, 0)
        for origin, cache in (("nothing", lambda _, make: make()), ("the cache", jit.cached_bytes)):

            def compile_afresh(name=name, sets=sets, inputs=inputs):
                fresh = replace(jit.host(), _addresses={})
                compiled(hb.model(name), 32, 32, fresh).run(sets, inputs)

            with patch.object(jit, "cached_bytes", cache):
                seconds = fastest(compile_afresh, repeat=3)
            yield row(f"Compiling {label} from {origin}", seconds, "limit", 0.1, 1)

    script = "import hydrobit as hb; hb.simulate('M04', hb.example(), {})"
    script = script.format(sets_of("M04", 1).iloc[0].to_dict())
    first = min(process("-c", script)[0] for _ in range(3))
    peer = process(peers.__file__, "first_simulation")[0]
    yield row("A new process to its first simulation", first, "SuperflexPy", peer, 4)
    yield row(
        "`--help`", min(process("-m", "hydrobit", "--help")[0] for _ in range(5)), "limit", 0.25, 1
    )
