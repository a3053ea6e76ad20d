import numpy as np
from scipy.stats import t

from hydrobit.scores.bands import student_95


def test_students_quantile_is_scipys():
    freedom = np.r_[1, 2, np.geomspace(3, 1000, 50)]
    np.testing.assert_allclose(student_95(freedom), t.ppf(0.95, freedom), rtol=3e-3)
