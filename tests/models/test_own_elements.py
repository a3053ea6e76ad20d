import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import brentq

import hydrobit as hb
from hydrobit.models import toml_io as storage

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
        ({"name": "soil"}, "new name"),
        ({"parameters": {"e": hb.Parameter("", "mm", 1, 9, 2)}}, "no usable name"),
        ({"parameters": {"depth": hb.Parameter("", "mm", 0, 9, 2, log=True)}}, "positive"),
    ],
)
def test_faulty_declarations_are_named(change, message):
    with pytest.raises(hb.InputError, match=message):
        hb.register(replace(WETLAND, **change))
