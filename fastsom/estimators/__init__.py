"""scikit-learn estimators. `fastsom` imports them, and scikit-learn, on first use."""

from fastsom.runtime.extras import require

require("sklearn")

from fastsom.estimators.supervised import SOMClassifier, SOMRegressor  # noqa: E402
from fastsom.estimators.unsupervised import SOM  # noqa: E402

__all__ = ["SOM", "SOMClassifier", "SOMRegressor"]
