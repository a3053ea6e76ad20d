"""The peers, called as their own manuals show. As a script, it runs one in a new process."""

import sys
import time
import timeit
from pathlib import Path

import numpy as np


def example():
    """Dates, precipitation, PET and discharge of the Fulda, read without hydrobit."""
    path = next((Path(__file__).parents[1] / "src").rglob("fulda.csv"))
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


def _first_and_later(fit):
    """Seconds for the first fit in this process, with cached code, then for later ones; its KGE."""
    times = []
    for _ in range(4):
        started = time.perf_counter()
        kge = fit()
        times.append(time.perf_counter() - started)
    return f"{times[0]} {min(times[1:])} {kge}"


def grsuite_calibration(model):
    import grsuite

    dates, *series = example()
    period = "1980-01-01", "1988-12-31"
    return _first_and_later(
        lambda: grsuite.Catchment(dates, *series).calibrate(model, "KGE", period=period).score
    )


def hydrobit_calibration(model):
    """Imports are left out of the time, as they are for grsuite."""
    import hydrobit as hb

    record, calibrate, options = hb.example(), hb.calibrate, {"calibration": "1980:1988"}

    def fit():
        scores = calibrate(model, record, objective="kge", **options).scores
        return scores["calibration"]["simulated"]["kge"]

    return _first_and_later(fit)


def dream_gr4j():
    """Seconds and effective draws of spotpy's DREAM on grsuite, in its second half.

    It gets the likelihood that hydrobit ends with, and ranges narrowed around the posterior.
    """
    import spotpy
    from arviz_stats.base import array_stats

    dates, precipitation, pet, discharge = example()
    run = grsuite_gr4j(dates, precipitation, pet)
    ranges, observed = [(100, 900), (-3, 2), (30, 150), (2, 3)], np.log(discharge[365:] + 0.018)

    class Setup:
        prior = [spotpy.parameter.Uniform(f"x{i}", *ends) for i, ends in enumerate(ranges)]

        def parameters(self):
            return spotpy.parameter.generate(self.prior)

        def simulation(self, vector):
            return run(np.array(list(vector)))[365:]

        def evaluation(self):
            return observed

        def objectivefunction(self, simulation, evaluation, params=None):
            errors = np.log(simulation + 0.018) - evaluation
            return -0.26 * len(errors) / 2 * np.log(np.sum((errors[1:] - 0.95 * errors[:-1]) ** 2))

    run(np.array([300, 0, 60, 2.5]))
    started, chains = time.perf_counter(), 7
    sampler = spotpy.algorithms.dream(Setup(), dbformat="ram", save_sim=False, random_state=1)
    sampler.sample(14_000, nChains=chains, convergence_limit=1.0, acceptance_test_option=2)
    seconds, data = time.perf_counter() - started, sampler.getdata()
    each = [data[data["chain"] == chain] for chain in range(chains)]
    half = min(map(len, each)) // 2
    draws = np.array([[own[f"parx{i}"][-half:] for own in each] for i in range(4)])
    return f"{seconds} {array_stats.ess(draws, chain_axis=1, draw_axis=2).min()}"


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


def holmes_kge(file):
    """Seconds for the KGE of all the saved series and of the first, and then each one's KGE."""
    from holmes_rs.metrics import calculate_kge

    observed, *series = np.load(file)

    def of_all():
        return [calculate_kge(observed, one) for one in series]

    many = min(timeit.repeat(of_all, number=1, repeat=15))
    one = min(timeit.repeat(lambda: calculate_kge(observed, series[0]), number=100, repeat=15))
    return " ".join(map(str, [many, one / 100, *of_all()]))


if __name__ == "__main__":
    print("\n", globals()[sys.argv[1]](*sys.argv[2:]))
