"""Models, problems and results are values, and files change nothing but what opens them."""

import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import hydrobit as hb
from hydrobit.engine.compiled import compiled
from hydrobit.models.library import default_library
from hydrobit.uses.job import prepare

SAVED = Path(__file__).parent.parent / "saved" / "format-1"


def copied(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize("seed", range(10))
def test_a_pickled_model_is_equal_and_shares_its_compiled_code(seed, random_model):
    model = random_model(seed)
    assert copied(model) == model and hash(copied(model)) == hash(model)
    assert compiled(copied(model), 32) is compiled(model, 32)


def test_a_model_with_own_elements_is_equal_in_another_process():
    script = "import hydrobit, pickle, sys\n"
    script += "sys.stdout.buffer.write(pickle.dumps({hydrobit.model(sys.argv[1])}))"
    theirs = pickle.loads(subprocess.check_output([sys.executable, "-c", script, SAVED / "own"]))
    assert hb.model(SAVED / "own") in theirs


@pytest.mark.parametrize("objective", ["nse=0.3,kge=0.7", "rmse"])
def test_a_pickled_problem_gives_the_same_losses(objective, river):
    job = prepare("GR4J", river, {"objective": objective})
    space, points = job.problem.space(job.model), np.random.default_rng(0).random((9, 4))
    assert copied(job).identity == job.identity
    assert (
        copied(job).problem.loss(space, points).tolist() == job.problem.loss(space, points).tolist()
    )


def test_a_pickled_result_is_equal():
    result = hb.load(SAVED / "own")
    assert copied(result) == result != hb.load(SAVED / "named")
    assert copied(result).simulate(result.record).equals(result.simulate(result.record))


def test_opening_a_file_changes_no_later_search(river):
    before = prepare(None, river, {}).identity
    wetland = hb.load(SAVED / "own").model.own_elements[-1]
    assert "wetland" not in default_library() and prepare(None, river, {}).identity == before
    mine = hb.register(replace(wetland, summary="Mine"))
    assert hb.model(SAVED / "own").own_elements[-1] == wetland
    assert hb.model("wetland").own_elements == (mine,)
    assert hb.model("wetland", elements=[wetland]) != hb.model("wetland")


def test_python_users_are_told_keywords_and_others_options(river, command, river_file):
    with pytest.raises(hb.InputError, match=r"^`warm_up` is a number"):
        hb.calibrate("GR4J", river, warm_up=-1)
    assert (
        "Error: --warm-up is a number"
        in command("calibrate", "GR4J", river_file, "--warm-up=-1").err
    )
