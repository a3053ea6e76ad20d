"""The named models against independent implementations."""

import json

import numpy as np
import pandas as pd
import pytest

import hydrobit as hb
from hydrobit.models.named import SUPERFLEX


@pytest.mark.parametrize("name", SUPERFLEX)
def test_the_twelve_match_the_reference(name, reference):
    table = pd.read_csv(reference / "superflex.csv")
    values = json.loads((reference / "superflex_parameters.json").read_text())
    record = hb.read(table[["date", "precipitation", "pet"]])
    parameters = {key: values[key] for key in hb.model(name).definitions}
    expected = table[name].to_numpy()
    assert np.abs(hb.simulate(name, record, parameters) - expected).max() < 1e-7
    block = hb.simulate(name, record, pd.DataFrame([parameters] * 64), precision="single")
    assert np.abs(block[63] - expected).max() < 1e-3 * expected.mean()


def test_m04_matches_superflexpy(river):
    from superflexpy.framework.unit import Unit
    from superflexpy.implementation.elements.hbv import PowerReservoir, UnsaturatedReservoir
    from superflexpy.implementation.numerical_approximators.implicit_euler import (
        ImplicitEulerPython,
    )
    from superflexpy.implementation.root_finders.pegasus import PegasusPython

    scheme = ImplicitEulerPython(PegasusPython(tol_F=1e-11, tol_x=1e-11, iter_max=100))
    soil = UnsaturatedReservoir(
        {"Smax": 180.0, "Ce": 1.2, "m": 0.4, "beta": 2.2}, {"S0": 54.0}, scheme, "U"
    )
    fast = PowerReservoir({"k": 0.03, "alpha": 1.7}, {"S0": 0.0}, scheme, "F")
    peer = Unit([[soil], [fast]], "M4")
    peer.set_timestep(1.0)
    peer.set_input([river.precipitation.to_numpy(), river.pet.to_numpy()])
    ours = (
        "evaporation(factor=1.2) > soil(capacity=180, shape=2.2, smoothing=0.4, initial=0.3)"
        " > fast(rate=0.03, exponent=1.7)"
    )
    assert np.abs(hb.simulate(ours, river) - peer.get_output()[0]).max() < 1e-7


@pytest.mark.parametrize("values", [(350, 0.8, 90, 1.7), (120, -3, 25, 0.6), (900, -0.5, 300, 7.3)])
def test_gr4j_matches_grsuite(values, river):
    import grsuite

    inputs = grsuite.InputsModel(river.dates.to_numpy(), river.precipitation, river.pet)
    options = grsuite.RunOptions(inputs, "GR4J", np.arange(len(river)), np.array([], int))
    expected = grsuite.run_model_gr4j(inputs, options, np.array(values, float))["Qsim"]
    ours = hb.simulate("GR4J", river, dict(zip(["x1", "x2", "x3", "x4"], values, strict=True)))
    assert np.abs(ours - expected).max() < 1e-6


GR = {
    "GR5J": [(350, 0.8, 90, 1.7, 0.3), (120, -3, 25, 0.6, -0.2)],
    "GR6J": [(350, -0.8, 40, 1.7, 0.3, 6), (120, 1, 25, 4.6, 0.5, 0.4), (90, -1, 9, 2, 0, 60)],
    "GR4H": [(350, 0.3, 90, 5.5), (120, -2, 25, 47.3)],
    "CemaNeigeGR5J": [(350, 0.8, 90, 1.7, 0.3, 0.6, 3.5)],
    "CemaNeigeGR6J": [(350, -0.8, 40, 1.7, 0.3, 6, 0, 1.2)],
    "CemaNeigeGR4H": [(350, 0.3, 90, 5.5, 0.97, 0.2)],
}


@pytest.mark.parametrize(("name", "values"), [(n, v) for n, sets in GR.items() for v in sets])
def test_the_gr_models_match_grsuite_under_its_names(name, values, river):
    import grsuite
    from grsuite.api import param_names

    data = river.data.drop(columns="discharge")
    if name.endswith("H"):
        data = (data * [0.3, 0.1, 1]).set_axis(pd.date_range("2001", periods=len(data), freq="h"))
    ours = hb.simulate(name, data, dict(zip(param_names(name), values, strict=True)))
    theirs = grsuite_flow(grsuite, name, data, values, np.full(101, 500.0), 1)
    assert np.abs(ours - theirs).max() < 1e-6


def grsuite_flow(grsuite, name, data, values, heights, layers, **more):
    dates, rain, pet, air = data.index.to_numpy(), *data.to_numpy().T[:3]
    split = grsuite.data_alti_extrapolation_valery(
        dates, rain, air, heights[50], heights, layers, **more
    )
    each = (split[key] for key in ("LayerPrecip", "LayerTempMean", "LayerFracSolidPrecip"))
    inputs = grsuite.InputsModel(dates, rain, pet, air, *each)
    options = grsuite.RunOptions(inputs, name, np.arange(len(data)), np.array([], int))
    return grsuite.MODEL_FUNCS[name](inputs, options, np.array(values, float))["Qsim"]


def test_cemaneige_in_layers_is_close_to_grsuite(river):
    import grsuite

    values, heights = (350, 0.8, 90, 1.7, 0.6, 3.5), np.linspace(500, 2500, 101)
    known = {f"elevation_{n}": heights[n] for n in (0, 50, 100)}
    named = dict(zip(["x1", "x2", "x3", "x4", "cn1", "cn2"], values, strict=True))
    ours = hb.simulate("cemaneige_snow(layers) > GR4J", river.data, named, attribute=known)
    theirs = grsuite_flow(grsuite, "CemaNeigeGR4J", river.data, values, heights, 5)
    assert np.abs(ours - theirs).mean() < 0.005 * theirs.mean()


def test_cemaneige_divides_a_daily_range_as_grsuite_does(river):
    import grsuite

    data = river.data.eval("tmin = temperature - 3\ntmax = temperature + 5")
    values, ends = (350, 0.8, 90, 1.7, 0.6, 3.5), {"temp_min": data.tmin, "temp_max": data.tmax}
    named = dict(zip(["x1", "x2", "x3", "x4", "cn1", "cn2"], values, strict=True))
    snowfall = 365.25 * (data.precipitation * (-data.tmin / 8).clip(0, 1)).mean()
    ours = hb.simulate(
        "cemaneige_snow(hydrotel) > GR4J", data, named | {"yearly_snowfall": snowfall}
    )
    theirs = grsuite_flow(grsuite, "CemaNeigeGR4J", data, values, np.full(101, 500.0), 1, **ends)
    assert np.abs(ours - theirs).max() < 1e-6


@pytest.mark.parametrize("values", [(412, 0.17, 0.81, 0.04, 0.56), (60, 1.5, 0.3, 0.005, 0.9)])
def test_hymod_matches_spotpy(values, river):
    from spotpy.examples.hymod_python.hymod import hymod

    expected = hymod(river.precipitation.tolist(), river.pet.tolist(), *values)
    ours = hb.simulate(
        "HYMOD", river, dict(zip(hb.model("HYMOD").definitions, values, strict=True))
    )
    assert np.abs(ours - expected).max() < 1e-6


def test_hbv_matches_the_published_equations(river):
    """Equations 1 to 6 of Seibert and Vis (2012), step by step."""
    p = {"TT": 0.4, "CFMAX": 3.2, "SFCF": 1.1, "CFR": 0.05, "CWH": 0.1, "FC": 180, "LP": 0.7}
    p |= {"BETA": 2.4, "PERC": 1.2, "UZL": 8, "K0": 0.3, "K1": 0.12, "K2": 0.03, "MAXBAS": 3.5}
    snow = water = upper = lower = 0
    soil, generated = p["LP"] * p["FC"], []
    for rain, pet, air in river.data[["precipitation", "pet", "temperature"]].to_numpy():
        if air < p["TT"]:
            change = min(water, p["CFR"] * p["CFMAX"] * (p["TT"] - air))
            snow, water = snow + p["SFCF"] * rain + change, water - change
        else:
            change = min(snow, p["CFMAX"] * (air - p["TT"]))
            snow, water = snow - change, water + change + rain
        released = max(water - p["CWH"] * snow, 0)
        water -= released
        recharge = max(released * (soil / p["FC"]) ** p["BETA"], soil + released - p["FC"])
        soil += released - recharge
        soil -= pet * min(soil / (p["FC"] * p["LP"]), 1)
        percolation = min(upper + recharge, p["PERC"])
        upper, lower = upper + recharge - percolation, lower + percolation
        quick, base = p["K0"] * max(upper - p["UZL"], 0) + p["K1"] * upper, p["K2"] * lower
        upper, lower = upper - quick, lower - base
        generated.append(quick + base)
    times = (np.arange(4000) + 0.5) / 1000
    triangle = np.maximum(2 / 3.5 - np.abs(times - 3.5 / 2) * 4 / 3.5**2, 0)
    expected = np.convolve(generated, triangle.reshape(4, -1).mean(axis=1))[: len(river)]
    assert (
        np.abs(hb.simulate("hbv_snow > hbv_soil > hbv_response", river, p) - expected).max() < 1e-9
    )
