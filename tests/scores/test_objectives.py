import HydroErr
import numpy as np
import pytest
from pytest import approx

from hydrobit.errors import InputError
from hydrobit.scores import PAPER_OBJECTIVES, SCORES, Observed, Pair, objective, register, score


def test_the_paper_has_14():
    assert len(PAPER_OBJECTIVES) == 14


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("precision", ["float32", "float64"])
@pytest.mark.parametrize("flaws", [{}, {"dry": 0.25, "gaps": 0.1}])
@pytest.mark.parametrize("name", list(SCORES))
def test_perfect_is_zero_and_broken_is_infinite(river, name, flaws, precision):
    observed, simulated = river(**flaws)
    pair = Pair(
        Observed(observed),
        np.column_stack([observed, simulated, simulated * np.nan]).astype(precision),
    )
    chosen = objective(name.upper())
    perfect, flawed, broken = loss = chosen.loss(pair)
    # No bin has zero probability, so a code is never quite free.
    assert perfect == approx(0, abs=1e-5 if name == "code_length" else 0)
    assert flawed > 1e-4 and broken == np.inf
    assert np.linalg.norm(chosen.parts(pair), axis=0)[:2] == approx(loss[:2])
    assert abs(SCORES[name](pair) - SCORES[name].best)[:2] == approx(loss[:2])


@pytest.mark.parametrize("name", PAPER_OBJECTIVES)
def test_perfect_is_zero_on_a_river_that_is_mostly_dry_or_vanishing(river, name):
    dry, _ = river(dry=0.85)
    for observed in (dry, dry + 1e-25):
        block = observed.astype("float32")[:, None]
        assert objective(name).loss(Pair(Observed(observed), block)) == 0


def test_directions():
    found = {name: SCORES[name].direction for name in ("nse", "kge", "rmse", "bias", "fhv")}
    assert found == {"nse": "max", "kge": "max", "rmse": "min", "bias": "zero", "fhv": "zero"}
    observed = np.array([1.0, 2, 4])
    pair = Pair(Observed(observed), observed[:, None] * [0.5, 1.01, 2])
    for name in ("nse", "kge", "rmse", "bias"):
        assert objective(name).loss(pair).argmin() == 1
    assert objective("bias").parts(pair)[0] == approx([-50, 1, 100])
    assert objective("kge").parts(pair)[:, 0] == approx([0, -0.5, -0.5])


def test_tiny_losses_keep_their_digits_in_single_precision(river):
    observed, block = river(3650, sets=2, noise=2e-5)
    block = block.astype("float32")
    simulated, pair = block[:, 0].astype(float), Pair(Observed(observed), block)
    expected = 1 - HydroErr.nse(simulated, observed)
    assert 1e-10 < expected < 3e-9
    assert objective("nse").loss(pair)[0] == approx(expected, rel=1e-3)
    assert objective("r").loss(pair)[0] == approx(1 - HydroErr.pearson_r(simulated, observed), 1e-3)


@pytest.mark.parametrize(
    "name", [n for n, s in SCORES.items() if not s.in_bits and n not in ("suse", "ced", "CED_KG10")]
)
def test_power_says_how_the_loss_grows(river, name):
    observed, simulated = river()
    block = observed[:, None] + (simulated - observed)[:, None] * [1e-6, 2e-6]
    small, large = objective(name).loss(Pair(Observed(observed), block))
    assert np.log2(large / small) == approx(objective(name).power, abs=0.01)


def test_mix(river):
    observed, simulated = river(gaps=0.1)
    known, mix = Observed(observed), objective("NSE=0.25, ns0=0.25,log_nse = 0.3,sqrt_nse")
    assert mix.squares == {"identity": 0.5, "log": 0.3, "sqrt": 1}
    expected = sum(
        weight
        * (
            1
            - HydroErr.nse(
                *known.transformed(kind, np.array([simulated, observed])[:, known.known])
            )
        )
        for kind, weight in mix.squares.items()
    )
    assert mix.loss(Pair(known, simulated)) == approx(expected)
    assert objective(mix.name) == mix and objective(mix) is mix
    other = objective({"nse": 1, "kge": 1 / 3})
    assert (other.squares, other.power, objective(other.name)) == ({}, 1, other)
    assert objective("code_length").in_bits and not objective("code_length,nse").in_bits


def test_function_sees_no_gaps_and_spoils_nothing():
    def peak(observed, simulated):
        simulated -= observed
        observed[:] = 0
        return simulated.max()

    block = np.array([[0.0, 2, np.nan], [9, 9, 9], [1, 6, 1]])
    pair, chosen = Pair(Observed([1, np.nan, 3]), block), objective(peak)
    assert chosen.loss(pair).tolist() == chosen.loss(pair).tolist() == [-1, 3, np.inf]
    with pytest.raises(InputError, match="one number"):
        objective(lambda observed, simulated: simulated).loss(pair)


@pytest.mark.parametrize(
    "spec", ["", "best", "nse=", "nse=-1", "nse=0", "nse=nan", "nse=x", "nse,NSE", {}, 3, None]
)
def test_bad_objectives(spec):
    with pytest.raises(InputError):
        objective(spec)


def test_a_user_adds_a_score(monkeypatch):
    monkeypatch.setattr(SCORES, "_scores", dict(SCORES._scores))

    @register(signed=True)
    def peak_error(pair):
        """Error of the highest flow, in per cent."""
        return 100 * (pair.simulated.max(axis=0) / pair.observed.values.max() - 1)

    assert score(observed=[1, 4], simulated=[1, 3])["peak_error"] == -25
    pair = Pair(Observed([1, 4]), np.array([1.0, 3]))
    assert objective("peak_error=0.1,mae").loss(pair) == approx(3)
    with pytest.raises(InputError, match="already"):
        register("NSE")(peak_error)
