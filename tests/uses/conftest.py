from dataclasses import replace

import numpy as np
import pytest

import hydrobit as hb


@pytest.fixture(scope="package")
def result():
    """GR4J with snow on the example's first nine years, with a plain GR4J as a second member."""
    record = hb.example().part(0, 3287)
    fits = [hb.calibrate(name, record, effort="quick", workers=1) for name in ("GR4J_snow", "GR4J")]
    members = (0.75, fits[0].model), (0.25, fits[1].model)
    ensemble = replace(fits[0].ensemble, members=members)
    simulation = fits[0].simulation.assign(**ensemble.with_band(ensemble.mean(record)))
    return replace(fits[0], ensemble=ensemble, simulation=simulation)


@pytest.fixture(scope="package")
def folder(result, tmp_path_factory):
    return result.save(tmp_path_factory.mktemp("result"))


@pytest.fixture(scope="package")
def later():
    """The example's last year, which follows the result's record."""
    return hb.example().data[3287:]


@pytest.fixture(scope="package")
def ungauged(result):
    record = replace(result.record, data=result.record.data.drop(columns="discharge"))
    return replace(result, record=record, simulation=result.simulation.assign(observed=np.nan))


@pytest.fixture(scope="package")
def spoilt(result):
    """The result with other flows in validation, which no fit may notice."""
    data = result.record.data.copy()
    data.loc[result.period == "validation", "discharge"] *= 1.5
    return replace(result, record=replace(result.record, data=data))
