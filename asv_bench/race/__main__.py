import argparse
import warnings

from threadpoolctl import threadpool_info

from asv_bench.benchmarks.workloads import FASHION, WORKLOADS
from asv_bench.race import batch, default, faces, jobs, large, others, peers, variants

OTHER_JOBS = {
    "default": default.race_default,
    "segment": jobs.race_segment,
    "tune": jobs.race_tune,
    "online": others.race_online,
    "trustworthiness": others.race_trustworthiness,
    "variants": variants.race_variants,
    "faces": faces.race_faces,
    "large": large.race_large,
}


def main():
    parser = argparse.ArgumentParser(prog="python -m asv_bench.race")
    parser.add_argument("job", nargs="?", choices=["batch", *OTHER_JOBS], default="batch")
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--peers", nargs="+", choices=peers.installed(), help="default: all")
    parser.add_argument("--offset", type=float, default=0, help="add this to the data")
    parser.add_argument("--chart", metavar="PNG", help="draw the training times to this file")
    options = parser.parse_args()
    if options.job == "batch":
        race_batch(options)
    else:
        OTHER_JOBS[options.job]()


def race_batch(options):
    warnings.filterwarnings("ignore", message="Number of distinct clusters")
    chosen = peers.installed()
    if options.peers:
        chosen = {name: chosen[name] for name in ["fastsom", *options.peers]}

    races = {}
    for name in options.workloads:
        if name == "fashion" and not FASHION.exists():
            print("\nfashion is left out: it needs the Debian package dataset-fashion-mnist")
            continue
        X, shape = WORKLOADS[name].data() + options.offset, WORKLOADS[name].shape
        print(f"\n{name}: {len(X):,} x {X.shape[1]} on {shape[0]} x {shape[1]}\n")
        races[name] = batch.race(X, shape, chosen)
        batch.print_race(races[name])
    if races:
        print(
            "\nHow many times faster fastsom is. The baseline is the faster of faiss and NumPy.\n"
        )
        batch.print_summary(races)
    if races and options.chart:
        batch.draw_chart(races, options.chart)
    kernels = {
        f"{p['internal_api']} {p.get('architecture', '')}".strip() for p in threadpool_info()
    }
    print("\nThe peers ran on:", ", ".join(sorted(kernels)))


if __name__ == "__main__":
    main()
