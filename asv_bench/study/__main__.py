"""Thresholds were set on the ``--calibration`` data sets. The default run uses others."""

import argparse
import importlib
from pathlib import Path

parser = argparse.ArgumentParser(prog="python -m asv_bench.study", description=__doc__)
parser.add_argument("study", choices=["ruined", "planted", "shapes", "segments", "measure"])
parser.add_argument("--calibration", action="store_true")
parser.add_argument("--folder", type=Path, help="for segments: score these tables instead")
parser.add_argument("--peers", type=Path, help="and set them beside the scores in this CSV file")
options = parser.parse_args()
if options.folder and options.study != "segments":
    parser.error("only the study of segments takes a folder")
if options.folder:
    importlib.import_module("asv_bench.study.corpus").main(options.folder, options.peers)
else:
    importlib.import_module(f"asv_bench.study.{options.study}").main(options.calibration)
