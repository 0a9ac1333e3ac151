"""A sampler's estimates of the log evidence. Its draws are exact."""

import numpy as np
import pytest
from scipy import stats
from weighted import estimates_verdict

from exactzoo.comparisons import Result, Run, assert_passes, case, check_draws, check_sampler
from exactzoo.comparisons.report.page import page
from exactzoo.comparisons.report.summaries import markdown
from exactzoo.comparisons.results.file import Results


def estimating(bias=0.0, sd=0.1, claimed=None):
    def sampler(case, *, chains, draws, seed):
        rng = np.random.default_rng(seed)
        estimates = case.exact.log_evidence + rng.normal(bias, sd, chains)
        sample = case.exact.sample((chains, draws), rng)
        return Run(sample, log_evidence=estimates, log_evidence_error=claimed)

    return sampler


def check(name="coin", seed=1, max_draws=None, **options):
    return check_sampler(name, estimating(**options), seed=seed, max_draws=max_draws)


@pytest.mark.parametrize(("bias", "sd"), [(0, 0.1), (0, 0.6), (-0.18, 0.6), (0, 0)])
def test_unbiased_for_z_or_for_its_log(bias, sd):
    result = check(bias=bias, sd=sd, claimed=sd)
    assert_passes(result)
    assert f"no bias above {result.evidence['bound']:.2g} nats" in result.message
    assert result.evidence["bound"] < 0.25


@pytest.mark.parametrize("bias", [0.15, -0.15, 30])
def test_a_bias_fails(bias):
    result = check(bias=bias)
    assert (result.verdict, result.findings[0].kind, result.bound) == ("fail", "evidence", None)
    assert result.findings[0].size == pytest.approx(bias, abs=0.08)
    assert Result.from_dict(result.to_dict()).evidence == result.evidence
    assert result.plot().axes


def test_an_understated_error_fails_and_an_overstated_one_is_shown():
    result = check(claimed=0.1 / 3)
    assert (result.verdict, result.findings[0].kind) == ("fail", "evidence")
    assert result.findings[0].size == pytest.approx(3, rel=0.35)
    cautious = check(claimed=0.5)
    assert_passes(cautious)
    assert "claims an error of 0.5 and makes an error of 0." in " ".join(str(cautious).split())
    for report in (page(Results([cautious]), None), markdown(Results([cautious]), None)):
        assert "error claimed" in report


def test_a_bias_far_beyond_the_claimed_error_needs_few_runs():
    result = check(bias=-3, claimed=0.1)
    assert (result.verdict, result.evidence["runs"] <= 16) == ("fail", True)


def test_a_small_budget_is_spent_on_short_runs():
    assert check(bias=1, max_draws=30_000).verdict == "fail"


def test_too_few_runs_are_inconclusive():
    result = check(bias=1, max_draws=8000)
    assert (result.verdict, "Suspected" in result.message) == ("inconclusive", True)


def test_an_estimate_that_is_not_a_number_fails():
    assert check(bias=np.nan).findings[0].kind == "evidence"


def test_an_estimate_among_draws_is_named():
    draws = case("coin").exact.sample((4, 100), 1) | {"log_evidence": -6.0}
    assert "log_evidence was not checked" in str(check_draws("coin", draws))


@pytest.mark.parametrize("claimed", [-1, [0.1, 0.1]])
def test_unusable_errors(claimed):
    result = check(claimed=claimed)
    assert (result.verdict, "log_evidence_error" in result.message) == ("error", True)


@pytest.mark.parametrize(
    ("bias", "sd", "understated", "wrong"),
    [(0, 0.2, 1, "fail"), (-0.125, 0.5, 1, "fail"), (0.25, 0.4, 1, "pass"), (0, 0.2, 2, "pass")],
)
def test_the_error_rates(bias, sd, understated, wrong):
    rng = np.random.default_rng(1)
    verdicts = [estimates_verdict(rng, bias, sd, understated, 0.01)[0] for _ in range(500)]
    assert verdicts.count(wrong) <= stats.binom.isf(1e-4, 500, 0.01)


@pytest.mark.parametrize(
    ("entries", "verdict"), [(np.zeros(60), "pass"), (-np.geomspace(50, 1e-3, 60), "error")]
)
def test_one_run_s_estimate_repeated_or_as_a_trace(entries, verdict):
    def sampler(case, **size):
        run = estimating()(case, **size)
        return run._replace(log_evidence=run.log_evidence[0] + entries)

    assert check_sampler("coin", sampler, seed=1).verdict == verdict
