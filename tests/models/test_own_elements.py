import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import brentq

import hydrobit as hb
from hydrobit.models import toml_io as storage
from hydrobit.models.checks import conserves_water
from hydrobit.models.elements import BUILT_IN
from hydrobit.models.equations import resolve

WETLAND = hb.Element(
    name="wetland",
    role=hb.Role.ROUTING,
    summary="Drains exponentially",
    source="Beven and Kirkby (1979)",
    storages={"storage": "0"},
    formulas={"outflow": "exp(storage / depth) - 1"},
    parameters={"depth": hb.Parameter("Decay depth", "mm", 1, 100, 10, log=True)},
)


@pytest.fixture
def wetland():
    return hb.register(WETLAND)


def test_own_element_is_solved_implicitly(wetland, weather):
    record, storage_, expected = weather(1, 60), 0, []
    for rain in record.precipitation:
        total = storage_ + rain
        storage_ = brentq(lambda s, t=total: s + np.expm1(s / 7) - t, -1, total + 1, xtol=1e-14)
        expected.append(total - storage_)
    assert hb.simulate("wetland(depth=7)", record).tolist() == pytest.approx(expected, abs=1e-9)


def test_a_law_may_be_undefined_without_inflow_where_that_does_not_count(weather):
    record = weather(1, 60)
    law = "storage / depth * min(max(log(inflow), 1), 1.0)"
    hb.register(replace(WETLAND, formulas={"outflow": law}))
    expected = hb.simulate("slow", record, {"slow_rate": 1 / 7})
    assert hb.simulate("wetland(depth=7)", record).tolist() == pytest.approx(expected.tolist())


def test_own_element_joins_the_search_and_travels_in_the_result(wetland, river, tmp_path):
    result = hb.discover(river, effort="quick", require="wetland", max_parameters=9)
    assert result.candidates["structure"].str.contains("wetland").all()
    assert result.candidates["parameters"].max() <= 9
    (tmp_path / "model.toml").write_text(storage.to_toml(result.model), encoding="utf-8")
    script = "import hydrobit as h; print(h.simulate('model.toml', h.example())[:1461].tolist())"
    fresh = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert fresh.stdout.strip() == str(result.simulation["simulated"].tolist())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"formulas": {"outflow": "storage / dept"}}, "does not define dept"),
        ({"formulas": {"outflow": "a", "a": "outflow"}}, "circular"),
        ({"formulas": {"outflow": "storage *"}}, "cannot be read"),
        ({"storages": {"storage": "inflow"}}, "parameters only"),
        ({"gains": ("outflow",)}, "gain depends on the storage"),
        ({"formulas": {"outflow": "storage", "pet": "1"}}, "redefines pet"),
        ({"formulas": {"outflow": "Piecewise((storage, storage > 1))"}}, "case for all else"),
        ({"name": "soil"}, "new name"),
        ({"parameters": {"e": hb.Parameter("", "mm", 1, 9, 2)}}, "no usable name"),
        ({"parameters": {"depth": hb.Parameter("", "mm", 0, 9, 2, log=True)}}, "positive"),
    ],
)
def test_faulty_declarations_are_named(change, message):
    with pytest.raises(hb.InputError, match=message):
        hb.register(replace(WETLAND, **change))


@pytest.mark.parametrize("span", [0, -1, "2"])
def test_a_lag_needs_a_positive_span(span):
    with pytest.raises(hb.InputError, match="span"):
        hb.register(
            replace(
                WETLAND,
                storages={},
                formulas={},
                lags={"outflow": hb.Lag("inflow", "t", "depth", span)},
            )
        )


@pytest.mark.parametrize(
    ("fields", "made"),
    [
        ({"formulas": {"outflow": "inflow + 0.3"}}, 0.3 * 400),
        ({"formulas": {"outflow": "inflow + 0.3", "spring": "0.3"}, "gains": ("spring",)}, None),
        (
            {
                "formulas": {"outflow": "inflow + min(api1, 0)"},
                "memories": {"api1": "0"},
                "updates": {"api1": "0.9 * api1 + inflow"},
            },
            None,
        ),
    ],
)
def test_water_that_is_made_is_booked(fields, made, weather):
    hb.register(hb.Element("mine", hb.Role.ROUTING, "", "", **fields))
    balance = hb.run("mine", weather(1)).balance
    assert hb.model("mine").conserves_water == (made is None)
    assert balance.get("mine_imbalance") == pytest.approx(made)
    assert (balance["storage"], balance["residual"]) == pytest.approx((0, 0), abs=1e-9)


def test_the_check_passes_every_built_in_element_but_arithmetic():
    for element in BUILT_IN.values():
        for options in (
            ((), *((name,) for name in element.options)) if element.conserves_water else ()
        ):
            special = element.name == "zones" or (element.name, options) == ("hbv_soil", ("light",))
            assert special or conserves_water(resolve(element, options)), (element.name, options)
