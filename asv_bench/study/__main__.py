"""Thresholds were set on the ``--calibration`` data sets. The default run uses others."""

import argparse
import importlib

parser = argparse.ArgumentParser(prog="python -m asv_bench.study", description=__doc__)
parser.add_argument("study", choices=["ruined", "planted", "shapes", "segments", "measure"])
parser.add_argument("--calibration", action="store_true")
options = parser.parse_args()
importlib.import_module(f"asv_bench.study.{options.study}").main(options.calibration)
