#!/usr/bin/env python3
"""Samples a fit's posterior by NUTS, and gives the time and the worst value's diagnostics."""

import argparse
import time

import arviz

import milkyway_separation as mws


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a workunit's file, which is read with --modfit, or a survey")
    parser.add_argument("fit", help="a JSON report")
    parser.add_argument("--stars", help="for a workunit")
    parser.add_argument("--draws", type=int, default=2000)
    parser.add_argument("--tune", type=int, default=400)
    parser.add_argument("--chains", type=int, default=4)
    parser.add_argument("--opencl", action="store_true")
    options = parser.parse_args()
    start = time.monotonic()
    subject = (
        mws.Workunit.load(options.model, options.stars, modfit=True)
        if options.stars
        else mws.Survey.load(options.model)
    )
    subject = subject.on_device() if options.opencl else subject
    posterior = mws.Posterior(subject, mws.Fit.load(options.fit))
    samples = posterior.sample(options.draws, tune=options.tune, chains=options.chains)
    seconds = time.monotonic() - start
    summary = arviz.summary(samples, round_to="none")
    print(summary[["mean", "sd", "ess_bulk", "ess_tail", "r_hat"]].to_string())
    print(
        f"{len(posterior.names)} values in {seconds:.0f} s: "
        f"least ESS {summary.ess_bulk.min():.0f}, worst R-hat {summary.r_hat.max():.4f}, "
        f"{samples.sample_stats.diverging.mean():.1%} divergent, "
        f"{samples.sample_stats.n_steps.mean():.0f} gradients a draw"
    )


if __name__ == "__main__":
    main()
