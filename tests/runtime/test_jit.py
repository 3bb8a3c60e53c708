from tests.cases import run_python


def test_importing_compiles_nothing_and_loads_no_extra():
    program = """
    import sys, fastsom
    from fastsom.kernels.search import find_nearest
    extras = {"sklearn", "matplotlib", "pandas", "tqdm", "scipy.sparse", "dask"}
    print(sorted(extras & set(sys.modules)), find_nearest.signatures)
    """
    assert run_python(program).strip() == "[] []"


def test_warmup_leaves_nothing_to_compile():
    program = """
    import sys, numba, numpy as np, fastsom
    from scipy import sparse
    from fastsom import quality
    from fastsom.runtime.cache import DiskCache
    from tests.cases import GRIDS, clusters

    fastsom.warmup()
    kernels = {
        value for name, module in sys.modules.items() if name.startswith("fastsom.kernels")
        for value in vars(module).values() if isinstance(getattr(value, "_cache", 0), DiskCache)
    }
    print(len(kernels) > 25, [kernel for kernel in kernels if not kernel.signatures])
    before = {kernel: len(kernel.signatures) for kernel in kernels}
    X = np.abs(clusters(3000, 70))
    gappy = np.where(X > 9, np.nan, X)
    inputs = X, gappy.astype("f4"), X.astype("u1"), X.astype(int).T.copy().T, sparse.coo_array(X)
    for grid, data in zip(GRIDS[::-3], inputs * 2):
        for metric in ("euclidean", "cosine", "chebyshev"):
            som = fastsom.train(data, grid, 2, metric=metric, sample_weight=np.arange(3000))
            som = fastsom.train_online(data, init=som, epochs=1, neighborhood="bubble")
            fastsom.repair(som, data), quality.summary(som, data), som.distances(data)
            quality.continuity(som, data, sample_size=50), quality.topographic_function(som, data)
            fastsom.unit_means(som, data, X), som.nearest(X[:1], 1)
    print([kernel for kernel in kernels if len(kernel.signatures) != before[kernel]])
    """
    assert run_python(program).split() == ["True", "[]", "[]"]
