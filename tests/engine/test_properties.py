"""What holds for any tree, any parameters and any weather, on any processor."""

import platform
from functools import cache
from itertools import product
from unittest.mock import patch

import numpy as np
import pytest
from scipy.optimize import brentq

import hydrobit as hb
from hydrobit.engine.compiled import compiled
from hydrobit.engine.compiler import jit, kernel
from hydrobit.engine.compiler.ir import Code
from hydrobit.engine.inputs import inputs_of
from hydrobit.fitting.adaptation import RISES
from hydrobit.fitting.space import Space
from hydrobit.models.elements import BUILT_IN
from hydrobit.models.equations import resolve
from hydrobit.models.named import NAMED
from hydrobit.models.wiring import wire
from hydrobit.records.variables import numbered

VARIANTS = [
    f"{name}({option})"
    for name, element in BUILT_IN.items()
    for option in ("", *element.options)
    if "left" not in resolve(element).inputs and name != "zones"
]
FACTS = dict(zip(RISES, range(-720, 721, 360), strict=True)) | {"glacier": 0.3, "thickness": 0.5}
FACTS |= {"usual_range": 9, "yearly_snowfall": 80} | {
    numbered("area", n): 0.15 for n in range(1, 7)
}
TREES = [
    *NAMED,
    "M04 * 0.7 + (M08 - E)",
    "M01 / M09",
    "zones(heights=[300, 1200, 2500], areas=[5, 3, 1])[snow(undercatch) > soil > lag] > M08",
    "snow(hypsometry, rain, retention, glacier) > M04",
    "snow(bands, sliding) > M04",
    "late(hours) > gauges(second, third) > M04 > reach(second, floodplain)",
]


@cache
def processor(name):
    if name == "host":
        return jit.host()
    if platform.machine() not in ("x86_64", "AMD64"):
        pytest.skip("needs an x86-64 processor")
    if name == "haswell" and "+avx2" not in jit.host().features:
        pytest.skip("needs AVX2")
    return jit.Processor(jit.host().triple, name, "+avx2,+fma" if name == "haswell" else "")


def stormy(weather, seed):
    """A 500 mm storm, a long drought, and a step between a minute and a day."""
    step = ["1D", "1D", "6h", "1h", "1min"][seed % 5]
    record = weather(seed, 300, step)
    record.data.iloc[[40, 298], 0] = 500, 30
    record.data.iloc[120:260, 0] = 0
    return record


def with_all_inputs(record, seed):
    """With further gauges, a daily range, and snow that is deep enough to slide."""
    record.data.iloc[20, [0, 2]] = 1900, -20
    for n, kind in product(range(1, 7), ("precipitation", "upstream")):
        record.data[numbered(kind, n)] = np.roll(record.precipitation, n - 1)
    half = np.random.default_rng(seed).uniform(0, 9, len(record))
    record.data["tmin"], record.data["tmax"] = record.temperature - half, record.temperature + half
    return record


def sets_of(model, seed, count):
    space = Space(model, 1.0, {}, FACTS)
    points = np.random.default_rng(seed).random((count, len(space)))
    points[::2] = points[::2].round()  # Corners of the ranges.
    return space.values(points)


def check(model, record, seed, target):
    inputs, sets, outputs = inputs_of(record), sets_of(model, seed, 40), tuple(wire(model).outputs)
    alone, many = (compiled(model, count, processor=target) for count in (1, 16))
    block = many.run(sets, inputs).discharge
    for values, flow in zip(sets[:6, None], block.T, strict=False):
        initial = alone.run(values, inputs.part(0, 0), outputs=outputs).state
        whole = alone.run(values, inputs, outputs=outputs)
        np.testing.assert_array_equal(whole.discharge[:, 0], flow)
        net, scale = record.precipitation.sum() - flow.sum(), record.precipitation.sum()
        for stage in (stage for stage in wire(model).stages if stage.part):
            equations, own = stage.equations, lambda name, label=stage.label: f"{label}_{name}"
            gains = [whole.series[own(name)].sum() for name in equations.gains]
            change = sum(gains) - sum(whole.series[own(name)].sum() for name in equations.losses)
            scale += np.abs(gains).sum()
            for name in equations.storages:
                # Water in a lag is counted from what it will release, not from its bookkeeping.
                pending = whole.state[own(name.replace("in_transit", "pending"))]
                held = np.sum(pending) * (record.step_days if "in_transit" in name else 1)
                change -= held - initial[own(name)].item()
            net += stage.area * change
            for name in (*equations.outflows, *equations.losses, *equations.storages):
                least = wire(model).storages.get(own(name), 0)
                assert whole.series[own(name)].min() >= least, (own(name), values)
        assert abs(net) < 1e-9 * scale

    first = many.run(sets, inputs.part(0, 171))
    second = many.run(sets, inputs.part(171, 300), state=first.state)
    joined = np.vstack([first.discharge, second.discharge])
    np.testing.assert_allclose(joined[:, :6], block[:, :6], rtol=0, atol=1e-20)
    np.testing.assert_allclose(joined, block, rtol=1e-14, atol=1e-20)

    engine, order = compiled(model, 32, 32, target), np.random.default_rng(seed).permutation(40)
    single = engine.run(sets, inputs).discharge
    assert min(single.min(), block.min()) >= 0
    assert np.isfinite(single).all()
    with patch("hydrobit.engine.compiled.VALUES_A_CALL", 2 * engine.target.lanes * 301):
        shuffled = engine.run(sets[np.tile(order, 4)], inputs, workers=2).discharge  # In parts.
    np.testing.assert_array_equal(shuffled[:, -40:], single[:, order])


@pytest.mark.parametrize("text", VARIANTS + TREES)
def test_every_element_and_named_model(text, weather):
    seed = sum(text.encode())
    model, record = hb.model(text), stormy(weather, seed)
    further = wire(model).weather - {*record.data} or "glacier" in text or "sliding" in text
    check(model, with_all_inputs(record, seed) if further else record, seed, jit.host())


@pytest.mark.parametrize("target", ["host", "haswell", "x86-64"])
@pytest.mark.parametrize("seed", range(10))
def test_random_trees(seed, target, random_model, weather):
    check(random_model(seed).bare, stormy(weather, seed), seed, processor(target))


@pytest.mark.parametrize("bits", [32, 64])
def test_kernels_compile_for_aarch64(bits):
    arm = jit.Processor("aarch64-unknown-linux-gnu", "generic")
    for stage in wire(hb.model("snow > M12 > GR4J")).stages:
        code = Code(512 // bits, bits)
        kernel.write_stages(code, ((stage.equations, False),))
        assembly = arm.assembly(code)
        assert "\tret" in assembly
        assert "\tbl\t" not in assembly  # No calls into a maths library.


LAWS = {
    "": lambda x, p: x ** p["soil_shape"],
    "hyperbolic": lambda x, p: p["soil_shape"] * x / (1 - x + p["soil_shape"]),
    "reflected": lambda x, p: 1 - max(1 - x, 0) ** p["soil_shape"],
    "monod": lambda x, p: x * (1 + p["soil_shape"]) / (x + p["soil_shape"]),
    "tessier": lambda x, p: np.expm1(-x / p["soil_shape"]) / np.expm1(-1 / p["soil_shape"]),
    "logistic": lambda x, p: (
        (1 + np.exp(-(m := p["soil_steepness"]) * (1 - p["soil_midpoint"])))
        * np.expm1(-m * x)
        / ((1 + np.exp(-m * (x - p["soil_midpoint"]))) * np.expm1(-m))
    ),
}


@pytest.mark.parametrize("law", LAWS)
def test_the_solver_converges_over_the_whole_ranges(law, weather):
    model, record = hb.model(f"soil({law})"), stormy(weather, 0)
    sets = sets_of(model, 3, 2048)
    for values in sets[:14]:
        p = dict(zip(model.definitions, values, strict=True))
        capacity, m = p["soil_capacity"], p["soil_smoothing"]
        stored = hb.run(model, record, p).details["soil_storage"].to_numpy()
        befores = [p["soil_initial"] * capacity, *stored]
        for before, after, (rain, pet, _) in zip(
            befores, stored, record.data.to_numpy(), strict=False
        ):

            def excess(x, before=before, rain=rain, pet=pet, p=p, m=m):
                drained = rain * LAWS[law](x, p) + pet * x * (1 + m) / (x + m)
                return x * p["soil_capacity"] + drained - before - rain

            root = brentq(excess, 0, 1 + 1e-13, xtol=1e-15, maxiter=2000) * capacity
            assert after == pytest.approx(root, abs=2e-9 * (1 + rain))
    single, double = (
        compiled(model, 32, bits).run(sets, inputs_of(record)).discharge for bits in (32, 64)
    )
    assert np.abs(single - double).max() < 0.05  # In mm, beside a storm of 500.
