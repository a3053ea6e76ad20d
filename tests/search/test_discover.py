from dataclasses import replace
from random import Random

import numpy as np
import pytest

import hydrobit as hb
from hydrobit.discovery.grammar import meaningful, size_of
from hydrobit.discovery.paper.function_set import DEPTH, SuperflexLibrary, _height
from hydrobit.discovery.paper.programming import GeneticProgramming
from hydrobit.engine.simulation import flow
from hydrobit.fitting.fitter import Fitter
from hydrobit.models.tree import walk
from hydrobit.scores import PAPER_OBJECTIVES, Pair
from hydrobit.studies.recovery import synthetic
from hydrobit.uses.job import prepare


@pytest.fixture(scope="module")
def result(river):
    return hb.discover(river, effort="quick", workers=1)


def test_the_open_search_beats_the_named_models(result):
    named = result.candidates.dropna(subset="name")
    assert {"M04", "GR4J_snow", "HBV", "HYMOD"} <= set(named["name"])
    assert result.scores["calibration"]["simulated"]["nse"] > named["calibration_nse"].max()
    assert result.scores["validation"]["simulated"]["nse"] > 0.75
    assert result.candidates["structure"].is_unique
    assert all(meaningful(hb.model(text).chain) for text in result.candidates["structure"])
    assert result.candidates["ensemble_weight"].sum() == pytest.approx(1)


def test_the_band_is_widened_and_more_so_on_a_short_record(result):
    whole = hb.discover(hb.example(), effort="quick", workers=1)
    long, short = (one.scores["calibration"]["ensemble"]["coverage"] for one in (whole, result))
    assert 0.9 < long < 0.96
    assert long < short < 0.98


@pytest.mark.slow
def test_the_band_covers_nine_in_ten_observations_of_unseen_years(data):
    files = sorted((data / "sample" / "learn").glob("us_*"))[::45]
    years = {"calibration": "1999-10-01:2008-09-30", "validation": "1981-10-01:1989-09-30"}
    found = [hb.discover(file, effort="quick", workers=1, **years).scores for file in files]
    assert 0.86 < np.median([s["validation"]["ensemble"]["coverage"] for s in found]) < 0.94


def test_rivals_are_fitted_as_calibrate_fits_them(result, river):
    rivals = result.candidates.set_index("name")
    for name in ("GR4J_snow", "HBV"):
        alone = hb.calibrate(name, river, effort="quick").scores["validation"]["simulated"]
        assert rivals["validation_nse"][name] == pytest.approx(alone["nse"])


def test_a_named_model_wins_if_it_is_the_truth(river):
    truth = hb.model("gr4j_production(x1=420) > gr4j_routing(x2=-0.7, x3=55, x4=2.6)")
    assert hb.discover(synthetic(river, truth, 0.05), effort="quick").model.name == "GR4J"


def test_the_evidence_finds_the_snow(result):
    evidence = {row["process"]: row for row in result.summary["evidence"]}
    assert evidence["snow"]["supported"]
    assert result.summary["processes"]["snow"]["probability"] > 0.9
    assert evidence["snow"]["calibration_nse_lost"] > 0.02


def test_validation_discharge_changes_neither_model_ensemble_nor_band(result, river):
    unseen = result.period == "validation"
    altered = river.discharge.mask(unseen, river.discharge[::-1].to_numpy() * 3)
    other = hb.discover(
        replace(river, data=river.data.assign(discharge=altered)), effort="quick", workers=2
    )
    assert other.ensemble == result.ensemble
    assert other.simulation.drop(columns="observed").equals(
        result.simulation.drop(columns="observed")
    )
    assert other.scores["validation"] != result.scores["validation"]


def test_the_result_is_never_worse_than_the_users_own(result, river):
    own = hb.calibrate(result.model, river, objective="nse", effort="quick")
    found = hb.discover(river, start=own.model, objective="nse", effort="quick")
    skill = [fit.scores["calibration"]["simulated"]["nse"] for fit in (own, found)]
    assert skill[1] >= skill[0] - 1e-6


def test_forbidden_elements_and_hypsometry(river):
    found = hb.discover(
        river,
        effort="quick",
        forbid=["lag", "soil(percolation)"],
        hypsometry=[200, 1200],
        require="snow",
    )
    for text in found.candidates["structure"]:
        parts = [item for item, *_ in hb.model(text).parts()]
        assert all(item.element.name != "lag" for item in parts)
        assert all(
            "percolation" not in item.options for item in parts if item.element.name == "soil"
        )
    assert [found.parameters[f"snow_rise_{band}"] for band in "abcde"] == [-400, -200, 0, 200, 400]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("snow > soil > split[groundwater, store] > lag > channel", True),
        ("soil > snow > store", False),
        ("store > soil", False),
        ("snow > store", False),
        ("soil > soil", False),
        ("split[snow, direct] > soil", False),
        ("soil > split", False),
        ("M04 + M04", False),
        ("precipitation > soil > store > exchange", False),
        ("soil > split[direct, split[direct, store]]", False),
        ("gr4j_production > split[gr4j_routing, gr4j_routing]", False),
        ("soil(percolation)[store, direct]", False),
        ("soil(percolation)[direct, groundwater]", True),
    ],
)
def test_what_is_meaningful(text, expected):
    assert meaningful(hb.model(text).chain) is expected


@pytest.mark.parametrize(
    ("name", "objective"), [("M04", "CED_KG10"), ("M09", "Dawson"), ("M10", "RD0"), ("M12", "KG20")]
)
def test_the_true_structure_is_found_and_not_a_larger_one(name, objective, river, reference):
    import json

    values = json.loads((reference / "superflex_parameters.json").read_text())
    truth = hb.model(name)
    truth = truth.with_parameters({key: values[key] for key in truth.definitions})
    found = hb.discover(synthetic(river, truth), library="superflex", objective=objective)
    assert found.summary["model"]["name"] == name
    assert (
        found.scores["validation"]["simulated"]["rmse"] < 0.01 * found.simulation["observed"].mean()
    )


def test_the_papers_trees_are_shallow_and_scored_as_the_engine_runs_them(river):
    problem = prepare(None, river, {"objective": "rmse"}).problem
    library, rng = SuperflexLibrary(problem, inherit=False), Random(1)
    genes = [library.grow(rng) for _ in range(40)]
    for _ in range(400):
        genes.append(library.vary(lambda: rng.choice(genes), rng, 0.5))
    assert max(map(_height, genes)) == DEPTH
    genes = list(dict.fromkeys(genes))[::6]
    losses = GeneticProgramming(library, problem, Fitter(0), 500)._evaluate(genes)
    assert sum(gene.symbol in "+-*/" for gene in genes) > 5
    for gene, loss in zip(genes, losses, strict=True):
        model = library.express(gene)
        flows = flow(model, river)[365 : len(problem.inputs)]
        assert loss == pytest.approx(
            problem.objective.loss(Pair(problem.observed, flows))[0], rel=2e-3
        )


def test_the_papers_method_improves_and_keeps_its_elite(river):
    found = hb.discover(river, method="paper", effort="quick", objective="NS0")
    losses = [entry["loss"] for entry in found.summary["history"]]
    assert len(losses) == 11
    assert (np.diff(losses) <= 1e-6).all()
    assert losses[-1] < losses[0]


def test_arithmetic_is_owned_up_to(river):
    with pytest.warns(hb.HydrobitWarning, match="breaks the water balance"):
        fit = hb.calibrate("M01 * constant", river, effort="quick")
    assert not fit.summary["model"]["conserves_water"]
    assert abs(fit.summary["water_balance"]["residual"]) < 1e-6


def test_all_objectives_are_ranked_by_sis(river, tmp_path):
    found = hb.discover(river, library="superflex", objective="all", effort="quick", out=tmp_path)
    table = found.tables["objectives"]
    assert set(table.index) == set(PAPER_OBJECTIVES)
    z = table[["fhv", "fmv", "fms", "flv"]].abs().apply(lambda c: (c - c.mean()) / c.std())
    assert table["sis"].tolist() == pytest.approx(sorted(z.sum(axis=1)))
    assert str(found.model) == table["model"].iloc[0]
    assert hb.load(tmp_path).tables.keys() == {"objectives", "glue_band", "glue_parameters"}


def test_a_process_is_forbidden_whichever_element_has_it(river):
    found = hb.discover(river, effort="quick", forbid="exchange")
    assert not found.candidates["structure"].str.contains("exchange|gr4j_routing|leaking").any()


@pytest.mark.parametrize("limit", [12, 20])
def test_a_limit_on_parameters_is_spent_on_what_matters(river, limit):
    result = hb.discover(river, effort="quick", max_parameters=limit, workers=1)
    best = result.candidates[result.candidates["name"].isna()].iloc[0]
    model = hb.model(best["structure"])
    assert limit - 2 <= size_of(model) <= limit
    assert {"soil", "layers"} & {item.element.name for item in walk(model.chain)}


def test_forbidding_snow_forbids_every_snow_element(river):
    with pytest.warns(hb.HydrobitWarning, match="has no TT"):
        found = hb.discover(river, effort="quick", forbid="snow", fixed={"TT": 1})
    assert not found.candidates["structure"].str.contains("snow|winter").any()
