"""Race fastsom against whichever peers are installed: ``python -m asv_bench.race``."""

import os
from pathlib import Path

# Give the peers their best BLAS kernels. OpenBLAS reads these once, when it is loaded.
os.environ.pop("OPENBLAS_L2_SIZE", None)
_cpu = Path("/proc/cpuinfo")
if _cpu.exists() and "avx512f" in _cpu.read_text():
    os.environ["OPENBLAS_CORETYPE"] = "SkylakeX"
