"""Thresholds were set on the ``--calibration`` data sets. The default run uses others."""

import argparse
import importlib
from pathlib import Path

MADE_UP = "ruined", "planted", "shapes", "segments", "measure"
#: The studies of a folder of tables, and their modules.
OF_FOLDERS = {"segments": "corpus", "monitor": "novelty", "tune": "tuned"}

parser = argparse.ArgumentParser(prog="python -m asv_bench.study", description=__doc__)
parser.add_argument("study", choices=sorted({*MADE_UP, *OF_FOLDERS}))
parser.add_argument("--calibration", action="store_true")
parser.add_argument("--folder", type=Path, help=f"for {', '.join(OF_FOLDERS)}: the tables to score")
parser.add_argument("--peers", type=Path, help="and set them beside the scores in this CSV file")
options = parser.parse_args()
if options.study not in (OF_FOLDERS if options.folder else MADE_UP):
    parser.error(f"that study {'takes no' if options.folder else 'needs a'} --folder")
if options.folder:
    study = importlib.import_module(f"asv_bench.study.{OF_FOLDERS[options.study]}")
    study.main(options.folder, options.peers)
else:
    importlib.import_module(f"asv_bench.study.{options.study}").main(options.calibration)
