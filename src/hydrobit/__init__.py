"""Find the rainfall-runoff model of a catchment, and measure it in bits."""

lazy from hydrobit.batches.batch import batch
lazy from hydrobit.comparison.comparison import compare
lazy from hydrobit.engine.simulation import Run
lazy from hydrobit.errors import HydrobitError, HydrobitWarning, InputError
lazy from hydrobit.export import source_code
lazy from hydrobit.models.element import Element, Lag, Option, Parameter, Role
lazy from hydrobit.models.library import register
lazy from hydrobit.models.model import Model
lazy from hydrobit.models.source import model
lazy from hydrobit.records import Record, example, inspect, read
lazy from hydrobit.regional.learning import learn
lazy from hydrobit.results.network import Network
lazy from hydrobit.results.result import Result, load
lazy from hydrobit.scores import Predictive, bits, score
lazy from hydrobit.uncertainty.posterior import Posterior
lazy from hydrobit.uncertainty.sensitivity import Sensitivity
lazy from hydrobit.uses.extremes import extremes
lazy from hydrobit.uses.fill import fill
lazy from hydrobit.uses.fit import calibrate, discover
lazy from hydrobit.uses.forecast import forecast
lazy from hydrobit.uses.hindcast import hindcast
lazy from hydrobit.uses.network import network
lazy from hydrobit.uses.sampling import posterior, sensitivity
lazy from hydrobit.uses.scenario import Scenario, scenario
lazy from hydrobit.uses.simulate import run, simulate
lazy from hydrobit.uses.uncertainty import glue, pareto

__all__ = [
    "Element",
    "HydrobitError",
    "HydrobitWarning",
    "InputError",
    "Lag",
    "Model",
    "Network",
    "Option",
    "Parameter",
    "Posterior",
    "Predictive",
    "Record",
    "Result",
    "Role",
    "Run",
    "Scenario",
    "Sensitivity",
    "batch",
    "bits",
    "calibrate",
    "compare",
    "discover",
    "example",
    "extremes",
    "fill",
    "forecast",
    "glue",
    "hindcast",
    "inspect",
    "learn",
    "load",
    "model",
    "network",
    "pareto",
    "posterior",
    "read",
    "register",
    "run",
    "scenario",
    "score",
    "sensitivity",
    "simulate",
    "source_code",
]
