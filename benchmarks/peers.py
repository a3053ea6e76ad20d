"""The peers, called as their own manuals show. As a script, it runs one in a new process."""

import sys
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np


def example():
    """Dates, precipitation, PET and discharge of the Fulda, read without hydrobit."""
    path = next(Path(find_spec("hydrobit").origin).parent.rglob("fulda.csv"))
    table = np.genfromtxt(path, delimiter=",", names=True, dtype=None, encoding="utf-8")
    columns = (np.array(table[name], float) for name in ("precipitation", "pet", "discharge"))
    return table["date"].astype("datetime64[D]"), *columns


def superflexpy_m04(precipitation, pet):
    """A function from our seven parameters, in their order, to the flow."""
    from superflexpy.framework.unit import Unit
    from superflexpy.implementation.elements.hbv import PowerReservoir, UnsaturatedReservoir
    from superflexpy.implementation.numerical_approximators.implicit_euler import ImplicitEulerNumba
    from superflexpy.implementation.root_finders.pegasus import PegasusNumba

    scheme = ImplicitEulerNumba(PegasusNumba(iter_max=100))
    soil = UnsaturatedReservoir(
        {"Smax": 1.0, "Ce": 1.0, "m": 1.0, "beta": 1.0}, {"S0": 0.0}, scheme, "U"
    )
    unit = Unit([[soil], [PowerReservoir({"k": 1.0, "alpha": 1.0}, {"S0": 0.0}, scheme, "F")]], "M")
    unit.set_timestep(1.0)
    unit.set_input([np.array(precipitation), np.array(pet)])

    def run(values):
        factor, capacity, shape, smoothing, initial, rate, exponent = map(float, values)
        soil = {"M_U_Ce": factor, "M_U_Smax": capacity, "M_U_beta": shape, "M_U_m": smoothing}
        unit.set_parameters(soil | {"M_F_k": rate, "M_F_alpha": exponent})
        unit.set_states({"M_U_S0": initial * capacity, "M_F_S0": 0.0})
        return unit.get_output()[0]

    return run


def first_simulation():
    superflexpy_m04(*example()[1:3])([1, 200, 2, 0.3, 0.5, 0.05, 1.5])


def sce_m04():
    """SCE-UA on our ranges and our default calibration period."""
    import spotpy

    _, precipitation, pet, discharge = example()
    run, observed = superflexpy_m04(precipitation[:2557], pet[:2557]), discharge[365:2557]
    ranges = [(0.1, 3), (-1, 4), (-3, 1), (-2, 1), (0, 1), (-4, 1), (-1, 1)]
    logarithmic = np.array([0, 1, 1, 1, 0, 1, 1], bool)

    class Setup:
        def __init__(self):
            self.prior = [spotpy.parameter.Uniform(f"p{i}", *ends) for i, ends in enumerate(ranges)]

        def parameters(self):
            return spotpy.parameter.generate(self.prior)

        def simulation(self, vector):
            values = np.array(list(vector))
            return run(np.where(logarithmic, 10**values, values))[365:]

        def evaluation(self):
            return observed

        def objectivefunction(self, simulation, evaluation, params=None):
            return np.nan_to_num(
                np.mean((simulation - evaluation) ** 2) / evaluation.var(), nan=1e9
            )

    sampler = spotpy.algorithms.sceua(Setup(), dbformat="ram", save_sim=False, random_state=1)
    sampler.sample(5000, ngs=7, kstop=3, peps=0.1, pcento=0.1)
    return 1 - sampler.getdata()["like1"].min()


def grsuite_gr4j(dates, precipitation, pet):
    import grsuite

    inputs = grsuite.InputsModel(dates, precipitation, pet)
    options = grsuite.RunOptions(inputs, "GR4J", np.arange(len(dates)), np.array([], int))
    return lambda values: grsuite.run_model_gr4j(inputs, options, values)["Qsim"]


def grsuite_calibration():
    import grsuite

    dates, *series = example()
    started = time.perf_counter()
    fit = grsuite.Catchment(dates, *series).calibrate(
        "GR4J", "KGE", period=("1980-01-01", "1988-12-31")
    )
    return f"{time.perf_counter() - started} {fit.score}"


def hydrobit_calibration():
    """Imports are left out of the time, as they are for grsuite."""
    import scipy.optimize  # noqa: F401

    import hydrobit as hb

    record, calibrate = hb.example(), hb.calibrate
    started = time.perf_counter()
    fit = calibrate("GR4J", record, objective="kge", calibration="1980:1988", effort="quick")
    return f"{time.perf_counter() - started} {fit.scores['calibration']['simulated']['kge']}"


def holmes_library():
    """The best KGE of its 20 models, each fitted by its SCE on our default calibration period."""
    import holmes_rs
    from holmes_rs.calibration.sce import Sce

    precipitation, pet, discharge = (series[:2557].copy() for series in example()[1:])
    data = precipitation, None, pet, None, None, None, discharge, 365
    stubs = (Path(holmes_rs.__file__).parent / "hydro").glob("[a-z]*.pyi")
    scores = []
    for name in sorted(stub.stem for stub in stubs):
        search, done = Sce(name, None, "kge", "none", 25, 10, 0.1, 0.001, 5000, 1), False
        search.init(*data)
        while not done:
            done, _, flow, _ = search.step(*data)
        scores.append(holmes_rs.metrics.calculate_kge(discharge[365:], flow[365:].copy()))
    return f"{len(scores)} {max(scores)}"


if __name__ == "__main__":
    print("\n", globals()[sys.argv[1]]())
