import random
import string

import pytest

import hydrobit as hb
from hydrobit.models import toml_io as storage
from hydrobit.models.named import NAMED


@pytest.mark.parametrize("name", NAMED)
def test_named_models_are_canonical(name):
    assert hb.model(name.lower()).structure == NAMED[name]
    assert hb.model(NAMED[name]).name == name


def test_the_twelve_have_the_papers_parameter_counts():
    counts = [len(hb.model(f"M{number:02}").definitions) for number in range(1, 13)]
    assert counts == [4, 6, 7, 7, 8, 10, 10, 5, 8, 8, 9, 11]


@pytest.mark.parametrize("seed", range(40))
def test_text_and_toml_give_the_same_model_back(seed, random_model, tmp_path):
    model = random_model(seed)
    assert hb.model(str(model)) == model
    assert hash(hb.model(model.structure)) == hash(model.bare)
    (tmp_path / "model.toml").write_text(storage.to_toml(model), encoding="utf-8-sig")
    assert hb.model(tmp_path / "model.toml") == model


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("split(share=0.25)[fast, slow]", "split(share=0.75)[slow, fast]"),
        ("M04 + M08", "(m08) + (M04)"),
        ("soil(drainage, linear) > direct", "Soil(linear,drainage)"),
        ("snow(bands) > GR4J", "GR4J_snow"),
    ],
)
def test_equal_models_have_one_form(one, other):
    assert hb.model(one) == hb.model(other)


def test_arithmetic_keeps_its_grouping():
    for text in ("M04 - (M08 - P)", "(M04 - M08) - P", "M04 / (2 * E) > lag", "lag > M01 * 0.5"):
        assert hb.model(str(hb.model(text))) == hb.model(text)
    assert hb.model("M04 - (M08 - P)") != hb.model("(M04 - M08) - P")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("M13", "Unknown model or element 'M13'"),
        ("soil(linear, monod)", "only one of the options"),
        ("soil(capcity=3)", "Did you mean capacity"),
        ("soil[fast, slow]", "takes no branches"),
        ("split[fast]", "takes 2 branches"),
        ("soil(capacity=1e999)", "number is expected"),
        ("soil >", "cannot be read"),
        ("__import__('os').getcwd()", "name is expected"),
        (" > ".join(["slow"] * 201), "at most 200"),
        ("slow" + " + slow" * 5000, "at most 200"),
    ],
)
def test_bad_text_is_refused(text, message):
    with pytest.raises(hb.InputError, match=message):
        hb.model(text)


@pytest.mark.parametrize("seed", range(8))
def test_damage_gives_a_model_or_a_clear_error(seed, random_model, tmp_path):
    rng, model, refused = random.Random(seed), random_model(seed), 0
    path = tmp_path / "model.toml"
    for whole in (str(model), storage.to_toml(model)) * 40:
        at = rng.randrange(len(whole))
        text = whole[:at] + rng.choice(string.printable + "\0é") + whole[at + rng.randrange(9) :]
        path.write_text(text, encoding="utf-8")
        try:
            assert isinstance(hb.model(path if "format" in whole else text), hb.Model)
        except hb.InputError as error:
            assert "\n" not in str(error)
            refused += 1
    assert refused > 20


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('format = 99\nstructure = "M04"', "Upgrade"),
        ('structure = "slow"\n[parameters]\nslow_rate = {value = 1, unit = "1/h"}', "in 1/d"),
        (
            'structure = "slow"\n[parameters]\nslow_rate = "fast"',
            "slow_rate.value: .* valid number",
        ),
        ('structure = "slow"\n[parameter]', "parameter: Extra"),
        ("[parameters]", "structure: Field required"),
    ],
)
def test_bad_toml_is_named(content, message, tmp_path):
    (tmp_path / "model.toml").write_text(content)
    with pytest.raises(hb.InputError, match=message):
        hb.model(tmp_path / "model.toml")
