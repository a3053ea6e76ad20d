"""Efficiencies, signatures, objectives and bits, for one simulation or a block of them."""

# Importing a module registers its scores, so this order is the order of SCORES.
from hydrobit.scores import efficiencies  # noqa: F401

# isort: split
from hydrobit.scores.bands import band_scores, weighted_quantiles
from hydrobit.scores.bins import paper_bins, regular_bins
from hydrobit.scores.combined import PAPER_OBJECTIVES
from hydrobit.scores.duration import SIGNATURES, signatures, sis
from hydrobit.scores.information import bits, choose_bins, conditional_entropy, entropy
from hydrobit.scores.objectives import Objective, ObjectiveLike, objective
from hydrobit.scores.observed import Observed
from hydrobit.scores.pair import Pair
from hydrobit.scores.predictive import Predictive
from hydrobit.scores.registry import SCORES, Score, register
from hydrobit.scores.scoring import score

__all__ = [
    "PAPER_OBJECTIVES",
    "SCORES",
    "SIGNATURES",
    "Objective",
    "ObjectiveLike",
    "Observed",
    "Pair",
    "Predictive",
    "Score",
    "band_scores",
    "bits",
    "choose_bins",
    "conditional_entropy",
    "entropy",
    "objective",
    "paper_bins",
    "register",
    "regular_bins",
    "score",
    "signatures",
    "sis",
    "weighted_quantiles",
]
