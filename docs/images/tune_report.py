"""Draw docs/images/tune-report.svg. Usage: python -m docs.images.tune_report"""

import shutil
import tempfile
from pathlib import Path

from oamrf_core.experiments.report.writing import write_report
from oamrf_core.experiments.sweep import sweep

if __name__ == "__main__":
    solvers = ["oamrf-plus", "tv", "lasso", "omp"]
    table = sweep("faces", count=6, solvers=solvers, rates=[0.2, 0.3, 0.4, 0.5], snrs_db=[15, 30], jobs=1)
    with tempfile.TemporaryDirectory() as folder:
        write_report(table, Path(folder), measures=["psnr_db"])
        shutil.copy(Path(folder) / "psnr_db.svg", Path(__file__).with_name("tune-report.svg"))
