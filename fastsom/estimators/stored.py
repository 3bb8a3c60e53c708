"""A fitted predictor as the arrays of a file. ``docs/files.md`` lists them."""

import json
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from fastsom.data import checks
from fastsom.estimators.supervised import SOMClassifier, SOMRegressor
from fastsom.model.map import Map
from fastsom.runtime.arrays import Array


def arrays_of(predictor: Any) -> dict[str, Any]:
    """Return all that a predictor holds beside its map. Of its parameters, plain ones are kept."""
    if not isinstance(predictor, SOMClassifier | SOMRegressor):
        raise TypeError(f"of a {type(predictor).__name__}, only a map_ can be saved")
    check_is_fitted(predictor)
    parameters = {name: each for name, each in predictor.get_params().items() if _is_plain(each)}
    names = getattr(predictor, "feature_names_in_", None)
    about = {
        "parameters": parameters,
        "n_voters": predictor._n_voters,
        "n_features_in": predictor.n_features_in_,
        "feature_names_in": None if names is None else names.tolist(),
    }
    text = json.dumps(about, default=np.generic.item)
    if isinstance(predictor, SOMRegressor):
        return {"predictor": text, "answers": predictor._answers}
    classes = predictor.classes_
    as_array = np.array(classes.tolist()) if classes.dtype == object else classes
    if as_array.dtype == object or as_array.tolist() != classes.tolist():
        raise TypeError("only classes that are all text or all numbers can be saved")
    return {"predictor": text, "answers": predictor._answers, "classes": as_array}


def _is_plain(value: Any) -> bool:
    if isinstance(value, tuple | list | dict):
        return all(map(_is_plain, value.items() if isinstance(value, dict) else value))
    return value is None or isinstance(value, str | int | float | np.number)


def predictor_from(som: Map, arrays: dict[str, Array]) -> SOMClassifier | SOMRegressor:
    """Check the arrays, and put them together."""
    about = json.loads(arrays["predictor"].item())
    answers = checks.finite_array(arrays["answers"], "answers")
    checks.one_per(answers.shape[:1], "answers", som.grid.n_units + 1, "unit and one more")
    kind = SOMClassifier if "classes" in arrays else SOMRegressor
    predictor = kind(**about["parameters"])
    predictor.map_ = som
    predictor._answers = answers
    predictor._n_voters = checks.integer(about["n_voters"], "n_voters", 1, som.grid.n_units)
    predictor.n_features_in_ = checks.integer(about["n_features_in"], "n_features_in", 1)
    if about["feature_names_in"] is not None:
        predictor.feature_names_in_ = np.array(about["feature_names_in"], object)
    if "classes" in arrays:
        checks.one_per(answers.shape[1:], "answers", len(arrays["classes"]), "class")
        predictor.classes_ = arrays["classes"]
    return predictor
