"""Measure how far a verdict can be trusted. The tables go in docs/measured.md.

python benchmarks/verdicts.py [STUDY ...] [--runs 2000] [--seed 0]
"""

import argparse
import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def main():
    import ablation
    import calibration
    import gallery
    import numpy as np
    import own_models
    import peers
    import power
    import weighted

    studies = [
        *(calibration.false_alarms, calibration.awkward_chains, calibration.real_nuts),
        *(calibration.families, calibration.slow_samplers, calibration.kernels),
        *(calibration.undecided, calibration.false_passes),
        *(power.power, ablation.ablation, gallery.gallery),
        *(peers.peers, power.sbc, power.small_error),
        *(weighted.weighted_false_alarms, weighted.weighted_power),
        *(weighted.real_particles, weighted.evidence),
        *(own_models.solving, own_models.solving_errors, own_models.consistency),
        *(own_models.calibration_rates, own_models.beside_simuk),
    ]
    names = [study.__name__ for study in studies]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=", ".join(names))
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    for name in args.studies or names:
        if name not in names:
            parser.error(f"unknown study {name}")
        studies[names.index(name)](np.random.default_rng([args.seed, names.index(name)]), args.runs)


if __name__ == "__main__":
    main()
