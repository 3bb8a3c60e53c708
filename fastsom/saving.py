"""`save` and `load`. The estimators are imported only for a file that holds one."""

from typing import TYPE_CHECKING

from fastsom.analysis import files
from fastsom.analysis.files import Stored
from fastsom.model.map import MapLike, map_of
from fastsom.runtime.atomic import PathLike

if TYPE_CHECKING:
    from fastsom.estimators import SOMClassifier, SOMRegressor


def save(som: "MapLike | SOMClassifier | SOMRegressor", path: PathLike) -> None:
    """Write a map, segments, a monitor, or a fitted classifier or regressor to exactly this path.

    If that fails, an older file stays as it was. The file holds no pickle. It is not anonymous: a
    prototype may be nearly a single row.
    """
    if hasattr(som, "get_params"):
        from fastsom.estimators.stored import arrays_of

        arrays = arrays_of(som)
        files.write(vars(som)["map_"], path, arrays)
    else:
        files.write(som, path, {})


def load(path: PathLike) -> "Stored | SOMClassifier | SOMRegressor":
    """Read what `save` wrote. No code in the file can run.

    Raises
    ------
    ValueError
        If the file is damaged, is not a map, or comes from a newer fastsom.
    """
    stored, arrays = files.read(path)
    if "answers" not in arrays:
        return stored
    from fastsom.estimators.stored import predictor_from

    with files.blaming(path):
        return predictor_from(map_of(stored), arrays)
