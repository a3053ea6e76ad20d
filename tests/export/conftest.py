import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def weather(tmp_path):
    """Write made-up weather with frost, storms and a drought, in the plain layout."""

    def write(step="1D", steps=300):
        rng = np.random.default_rng(steps)
        dates = pd.date_range("1967-11-20", periods=steps, freq=step, name="date")
        days, wave = pd.Timedelta(step) / pd.Timedelta("1D"), np.sin(np.arange(steps) / 25)
        rain = rng.gamma(0.6, 14, steps) * (rng.random(steps) < 0.45)
        rain[steps // 3], rain[steps // 2 : steps // 2 + 40] = 180, 0
        columns = {
            "temperature": 5 + 11 * wave + rng.normal(0, 3, steps),
            "precipitation": rain * days,
            "pet": (2.1 + 2 * wave) * days,
        }
        pd.DataFrame(columns, dates).to_csv(tmp_path / "weather.csv")
        return tmp_path / "weather.csv"

    return write
