"""The contenders in batch training, behind one interface.

`search(X, codebook, shape)` returns winners, and `train(X, start, shape, radii)` a codebook.
"""

import contextlib
import io
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

import fastsom
from asv_bench.race import baselines


class Peer(NamedTuple):
    module: str
    search: Callable
    train: Callable
    #: Rows x units x features that it is given. A slow peer's time is scaled up from fewer rows.
    max_work: float = np.inf


def _fastsom_train(X, start, shape, radii):
    return fastsom.train(X, shape, radius=radii, init=start).codebook


def _by_hand(module, search):
    return Peer(
        module, lambda X, codebook, _: search(X, codebook), partial(baselines.train, search)
    )


def _kmeans(X, start, epochs):
    from sklearn.cluster import KMeans

    return KMeans(len(start), init=start.astype(X.dtype), n_init=1, max_iter=epochs, tol=0).fit(X)


def _kmeans_search(X, codebook, _):
    from sklearn.cluster import KMeans

    model = KMeans(1, n_init=1, max_iter=1).fit(X[:1])
    model.cluster_centers_ = codebook.astype(X.dtype)
    return model.predict(X)


def _fastersom_search(X, codebook, shape):
    from fastersom import SOM

    weights = codebook.astype(np.float32)
    return SOM.from_weights(weights, *shape, device="cpu", batch_size=1024).predict(X)


def _fastersom_train(X, start, shape, radii):
    from fastersom import SOM

    after_last = radii[-1] ** 2 / radii[-2]  # where its schedule ends
    som = SOM(*shape, len(radii), radii[0], after_last, start.copy(), device="cpu", batch_size=1024)
    return np.asarray(som.fit(X).weights_)


def _xpysom(codebook, shape, radii=(1,)):
    with contextlib.redirect_stdout(io.StringIO()):  # it announces that CuPy is missing
        from xpysom import XPySom

    som = XPySom(*shape, codebook.shape[1], std_coeff=1, xp=np, n_parallel=1024)
    som._weights = codebook.astype(np.float32).reshape(*shape, -1)
    som._decay_function = lambda first, last, epoch, epochs: float(radii[epoch])
    return som


def _xpysom_train(X, start, shape, radii):
    som = _xpysom(start, shape, radii)
    som.train(X, len(radii))
    return som.get_weights().reshape(start.shape)


def _minisom(codebook, shape, radii=(1,)):
    from minisom import MiniSom

    som = MiniSom(*shape, codebook.shape[1])
    som._weights = codebook.reshape(*shape, -1).copy()
    som._sigma_decay_function = lambda first, epoch, epochs: radii[epoch]
    som._learning_rate_decay_function = lambda *_: 1.0
    return som


def _minisom_search(X, codebook, shape):
    return _minisom(codebook, shape)._distance_from_weights(X).argmin(axis=1)


def _minisom_train(X, start, shape, radii):
    som = _minisom(start, shape, radii)
    som.train_batch_offline(X, len(radii))
    return som.get_weights().reshape(start.shape)


_PEERS = {
    # A new Map each time, so that no plan is reused.
    "fastsom": Peer("fastsom", lambda X, m, shape: fastsom.Map(m, shape).bmus(X), _fastsom_train),
    "faiss": _by_hand("faiss", baselines.faiss_search),
    "NumPy": _by_hand("numpy", baselines.numpy_search),
    "KMeans": Peer(
        "sklearn", _kmeans_search, lambda X, m, _, radii: _kmeans(X, m, len(radii)).cluster_centers_
    ),
    "fastersom": Peer("fastersom", _fastersom_search, _fastersom_train),
    "XPySom": Peer(
        "xpysom",
        lambda X, m, shape: (
            np.array(_xpysom(m, shape).winner(X)).reshape(len(X), 2) @ [shape[1], 1]
        ),
        _xpysom_train,
        max_work=1e10,
    ),
    "MiniSom": Peer("minisom", _minisom_search, _minisom_train, max_work=5e7),
}
BASELINES = "faiss", "NumPy"


def installed():
    return {name: peer for name, peer in _PEERS.items() if find_spec(peer.module)}
