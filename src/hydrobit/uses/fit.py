"""`calibrate` and `discover`: from a record to a result."""

from collections.abc import Mapping
from typing import Any, Unpack

from hydrobit.errors import warn
from hydrobit.fitting.settings import CalibrateOptions, DiscoverOptions
from hydrobit.models.source import ModelLike
from hydrobit.results.result import Result
from hydrobit.results.weather import Data
from hydrobit.runtime.keywords import RunOptions, only
from hydrobit.uses.job import prepare


def calibrate(model: ModelLike, record: Data, **options: Unpack[CalibrateOptions]) -> Result:
    """Fit one model's parameters to the calibration period.

    Parameters
    ----------
    model
        A name, a one-line text, a `model.toml` or a result folder.
    record
        A Record, or whatever `read` takes.
    **options
        The command's options. With `out` the result is saved, and an interrupted run resumes.
    """
    return _fit(model, record, options)


def discover(record: Data, **options: Unpack[DiscoverOptions]) -> Result:
    """Find the structure and parameters that explain a catchment's discharge.

    Parameters
    ----------
    record
        A Record, or whatever `read` takes.
    **options
        The command's options. With `out` the result is saved, and an interrupted run resumes.
    """
    return _fit(None, record, options)


def _fit(model: ModelLike | None, record: Data, options: Mapping[str, Any]) -> Result:
    result = prepare(model, record, options).run(**only(RunOptions, options))
    for caution in result.summary["cautions"]:
        warn(caution)
    return result
