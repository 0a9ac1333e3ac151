"""`check_consistency` on every distribution that PyMC ships, in each of its parametrisations.

Run it as `python benchmarks/distributions.py [NAME ...]`. No constant is 0 or 1, and each that is
wrapped in `v` also varies with a parent, so that its gradient and its effect on the integral count.
"""

import sys
import warnings
from functools import partial

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from common import table

from exactzoo import comparisons

COV = np.array([[2.0, 0.7, -0.4], [0.7, 1.6, 0.3], [-0.4, 0.3, 0.8]])
SMALL = np.array([[1.7, -0.6], [-0.6, 0.9]])
MEAN = np.array([0.6, -1.4, 2.2])
CHAIN = np.eye(4, k=1, dtype=int) + np.eye(4, k=-1, dtype=int)
#: Bases of the others, and aliases.
ABSTRACT = {
    "Continuous",
    "Discrete",
    "Distribution",
    "SymbolicRandomVariable",
    "DensityDist",
    "Lognormal",
}


def v(value):
    """The value, to within about 10%."""
    name = f"p{len(pm.modelcontext(None).free_RVs)}"
    return np.asarray(value, float) * (1 + 0.1 * pt.tanh(pm.Flat(name)))


def simplex(*weights):
    raw = pt.stack([v(weights[0]), *weights[1:]])
    return raw / raw.sum()


def plain(kind, fixed=(), **constants):
    def build():
        given = {key: x if key in fixed else v(x) for key, x in constants.items()}
        return getattr(pm, kind)("x", **given)

    return f"{kind}({', '.join(constants)})", build


def start(**more):
    return pm.Normal.dist(0.7, 1.8, **more)


N = ("n",)
MODELS = dict(
    [
        plain("AsymmetricLaplace", kappa=1.7, mu=0.6, b=2.3),
        plain("AsymmetricLaplace", q=0.3, mu=0.6, b=2.3),
        plain("Bernoulli", p=0.3),
        plain("Bernoulli", logit_p=-0.7),
        plain("Beta", alpha=2.3, beta=0.7),
        plain("Beta", mu=0.3, sigma=0.15),
        plain("Beta", mu=0.3, nu=6),
        plain("BetaBinomial", N, n=12, alpha=2.3, beta=0.7),
        plain("Binomial", N, n=12, p=0.3),
        plain("Binomial", N, n=12, logit_p=-0.7),
        plain("Categorical", logit_p=MEAN),
        plain("Cauchy", alpha=0.6, beta=2.3),
        plain("ChiSquared", nu=3.4),
        plain("DiracDelta", ["c"], c=3),
        plain("Dirichlet", a=[0.7, 2.3, 4]),
        plain("DirichletMultinomial", N, n=12, a=[0.7, 2.3, 4]),
        plain("DiscreteUniform", ["lower", "upper"], lower=-3, upper=7),
        plain("DiscreteWeibull", q=0.8, beta=1.4),
        plain("ExGaussian", mu=0.6, sigma=1.7, nu=2.3),
        plain("ExGaussian", ["nu", "sigma"], nu=0.084, mu=0.6, sigma=1.7),
        plain("Exponential", lam=2.3),
        plain("Exponential", scale=2.3),
        plain("Flat"),
        plain("HalfFlat"),
        plain("Gamma", alpha=2.3, beta=0.6),
        plain("Gamma", mu=2.3, sigma=0.6),
        plain("Geometric", p=0.3),
        plain("Gumbel", mu=0.6, beta=2.3),
        plain("HalfCauchy", beta=2.3),
        plain("HalfNormal", sigma=2.3),
        plain("HalfNormal", tau=2.3),
        plain("HalfStudentT", nu=3.4, sigma=2.3),
        plain("HalfStudentT", nu=3.4, lam=2.3),
        plain("HurdleGamma", psi=0.7, alpha=2.3, beta=0.6),
        plain("HurdleLogNormal", psi=0.7, mu=0.6, sigma=1.4),
        plain("HurdleNegativeBinomial", psi=0.7, mu=3.4, alpha=2.3),
        plain("HurdlePoisson", psi=0.7, mu=2.3),
        plain("HyperGeometric", ["N", "k", "n"], N=30, k=12, n=9),
        plain("InverseGamma", alpha=3.4, beta=2.3),
        plain("InverseGamma", mu=2.3, sigma=0.6),
        plain("Kumaraswamy", a=2.3, b=0.7),
        plain("Laplace", mu=0.6, b=2.3),
        plain("Logistic", mu=0.6, s=2.3),
        plain("LogitNormal", mu=0.6, sigma=1.4),
        plain("LogitNormal", mu=0.6, tau=2.3),
        plain("LogNormal", mu=0.6, sigma=1.4),
        plain("LogNormal", mu=0.6, tau=2.3),
        plain("Moyal", mu=0.6, sigma=2.3),
        plain("LKJCorr", N, n=4, eta=2.3),
        plain("LKJCorr", ["n", "eta"], eta=2.3, n=4),
        plain("MatrixNormal", mu=np.outer(MEAN, [2, -3]), rowcov=COV, colcov=SMALL),
        plain(
            "MatrixNormal",
            mu=np.outer(MEAN, [2, -3]),
            rowchol=np.linalg.cholesky(COV),
            colchol=np.linalg.cholesky(SMALL),
        ),
        plain("MvNormal", mu=MEAN, cov=COV),
        plain("MvNormal", mu=MEAN, tau=COV),
        plain("MvNormal", mu=MEAN, chol=np.linalg.cholesky(COV)),
        plain("MvStudentT", nu=4.5, mu=MEAN, scale=COV),
        plain("MvStudentT", nu=4.5, mu=MEAN, tau=COV),
        plain("NegativeBinomial", mu=3.4, alpha=2.3),
        plain("NegativeBinomial", p=0.3, n=2.3),
        plain("Normal", mu=0.6, sigma=2.3),
        plain("Normal", mu=0.6, tau=2.3),
        plain("OrderedLogistic", eta=0.6, cutpoints=[-0.7, 0.4, 2.3]),
        plain("OrderedMultinomial", N, n=12, eta=0.6, cutpoints=[-0.7, 0.4, 2.3]),
        plain("OrderedProbit", eta=0.6, cutpoints=[-0.7, 0.4, 2.3], sigma=1.7),
        plain("Pareto", alpha=3.4, m=2.3),
        plain("Poisson", mu=3.4),
        plain("PolyaGamma", h=2.3, z=0.6),
        plain("Rice", nu=2.3, sigma=1.7),
        plain("Rice", b=2.3, sigma=1.7),
        plain("SkewNormal", mu=0.6, sigma=2.3, alpha=-3),
        plain("SkewNormal", mu=0.6, tau=2.3, alpha=-3),
        plain("SkewStudentT", a=2.3, b=4.5, mu=0.6, sigma=1.7),
        plain("SkewStudentT", a=2.3, b=4.5, mu=0.6, lam=1.7),
        plain("StickBreakingWeights", ["K"], alpha=2.3, K=3),
        plain("StudentT", nu=3.4, mu=0.6, sigma=2.3),
        plain("StudentT", nu=3.4, mu=0.6, lam=2.3),
        plain("Triangular", lower=-2, upper=5, c=0.6),
        plain("TruncatedNormal", mu=0.6, sigma=2.3, lower=-0.7, upper=3),
        plain("TruncatedNormal", mu=0.6, sigma=2.3, lower=9),
        plain("Uniform", lower=-2, upper=5),
        plain("VonMises", mu=2.3, kappa=1.7),
        plain("Wald", mu=2.3, lam=3.4),
        plain("Wald", mu=2.3, phi=3.4),
        plain("Wald", mu=2.3, lam=3.4, alpha=0.6),
        plain("Weibull", alpha=1.7, beta=2.3),
        plain("Wishart", ["nu", "V"], nu=6, V=COV),
        plain("Wishart", ["nu"], V=COV, nu=6),
        plain("ZeroInflatedBinomial", N, n=12, psi=0.7, p=0.3),
        plain("ZeroInflatedNegativeBinomial", psi=0.7, mu=3.4, alpha=2.3),
        plain("ZeroInflatedPoisson", psi=0.7, mu=3.4),
        plain("ZeroSumNormal", ["shape"], sigma=2.3, shape=4),
        plain(
            "ZeroSumNormal", ["shape", "n_zerosum_axes"], sigma=2.3, shape=(3, 4), n_zerosum_axes=2
        ),
        plain("CAR", ["W"], mu=[0.6, -1.4, 2.2, 3], W=CHAIN, alpha=0.7, tau=2.3),
        plain("ICAR", ["W"], W=CHAIN, sigma=2.3),
        plain("GARCH11", ["steps"], omega=0.6, alpha_1=0.3, beta_1=0.4, initial_vol=1.7, steps=4),
    ]
) | {
    "AR": lambda: pm.AR(
        "x", v([0.6, 0.5, -0.3]), sigma=v(2.3), constant=True, init_dist=start(shape=2), steps=4
    ),
    "AR(tau)": lambda: pm.AR(
        "x", v([0.5]), tau=v(2.3), init_dist=start(shape=1), ar_order=1, steps=4
    ),
    "Categorical(p)": lambda: pm.Categorical("x", simplex(0.2, 0.5, 0.3)),
    "Censored(Normal)": lambda: pm.Censored(
        "x", pm.Normal.dist(v(0.6), v(2.3)), lower=-0.7, upper=3
    ),
    "Censored(Poisson)": lambda: pm.Censored("x", pm.Poisson.dist(v(3.4)), lower=2, upper=5),
    "Censored(Weibull)": lambda: pm.Censored(
        "x", pm.Weibull.dist(v(1.7), v(2.3)), lower=None, upper=3
    ),
    "CustomDist(dist)": lambda: pm.CustomDist(
        "x", v(0.6), dist=lambda mu, size: 2.3 * pt.exp(pm.Normal.dist(mu, 0.7, size=size))
    ),
    "EulerMaruyama": lambda: pm.EulerMaruyama(
        "x", 0.3, lambda x, a, s: (-a * x, s), (v(0.6), v(2.3)), init_dist=start(), steps=4
    ),
    "GaussianRandomWalk": lambda: pm.GaussianRandomWalk(
        "x", v(0.6), v(2.3), init_dist=start(), steps=4
    ),
    "Interpolated": lambda: pm.Interpolated(
        "x", np.array([-2, 0.6, 3, 5]), np.array([0.2, 2.3, 0.4, 0.9])
    ),
    "KroneckerNormal(covs)": lambda: pm.KroneckerNormal(
        "x", v(np.tile(MEAN, 2)), covs=[v(COV), SMALL]
    ),
    "KroneckerNormal(covs, sigma)": lambda: pm.KroneckerNormal(
        "x", v(np.tile(MEAN, 2)), covs=[v(COV), SMALL], sigma=v(0.6)
    ),
    "LKJCholeskyCov": lambda: pm.LKJCholeskyCov(
        "x", n=3, eta=2.3, sd_dist=pm.Gamma.dist(v(2.3), 0.6, shape=3), compute_corr=False
    ),
    "Mixture(list)": lambda: pm.Mixture(
        "x",
        simplex(0.3, 0.7),
        [pm.Normal.dist(v(-2), 0.6), pm.Gamma.dist(v(3.4), 0.6)],
        default_transform=None,
    ),
    "Mixture(MvNormal)": lambda: pm.Mixture(
        "x", simplex(0.3, 0.7), pm.MvNormal.dist(v([MEAN, -MEAN]), COV)
    ),
    "Multinomial": lambda: pm.Multinomial("x", 12, simplex(0.2, 0.5, 0.3)),
    "MvGaussianRandomWalk": lambda: pm.MvGaussianRandomWalk(
        "x", v(MEAN), cov=v(COV), init_dist=pm.MvNormal.dist(MEAN, COV), steps=2
    ),
    "MvStudentTRandomWalk": lambda: pm.MvStudentTRandomWalk(
        "x", nu=v(4.5), mu=v(MEAN), scale=v(COV), init_dist=pm.MvNormal.dist(MEAN, COV), steps=2
    ),
    "NormalMixture": lambda: pm.NormalMixture(
        "x", simplex(0.3, 0.7), v([-2, 3]), sigma=v([0.6, 1.7])
    ),
    "RandomWalk": lambda: pm.RandomWalk(
        "x", init_dist=start(), innovation_dist=pm.Laplace.dist(v(0.6), v(2.3)), steps=4
    ),
    "Simulator": lambda: pm.Simulator(
        "x", lambda rng, mu, size: rng.normal(mu, 2.3, size), v(0.6), epsilon=0.6
    ),
    "Truncated(Gamma)": lambda: pm.Truncated(
        "x", pm.Gamma.dist(v(2.3), v(0.6)), lower=0.7, upper=5
    ),
    "Truncated(Poisson)": lambda: pm.Truncated("x", pm.Poisson.dist(v(3.4)), lower=2, upper=6),
    "Truncated(Geometric)": lambda: pm.Truncated("x", pm.Geometric.dist(v(0.3)), lower=2, upper=6),
    "Truncated(StudentT)": lambda: pm.Truncated(
        "x", pm.StudentT.dist(3.4, mu=v(0.6), sigma=v(2.3)), lower=-0.7
    ),
    "WishartBartlett": lambda: pm.WishartBartlett("x", S=COV, nu=5.5),
}
#: Each differs from a finding only in its cause.
MODELS |= {
    "CAR(control: the same Gaussian as an MvNormal)": lambda: pm.MvNormal(
        "x", v([0.6, -1.4, 2.2, 3]), tau=v(2.3) * (np.diag(CHAIN.sum(0)) - v(0.7) * CHAIN)
    ),
    "ExGaussian(control: nu just over sigma / 20)": lambda: pm.ExGaussian(
        "x", v(0.6), 1.7, nu=0.086
    ),
    "Truncated(StudentT, control: a finite upper bound)": lambda: pm.Truncated(
        "x", pm.StudentT.dist(3.4, mu=v(0.6), sigma=v(2.3)), lower=-0.7, upper=1e6
    ),
    "Wishart(control: a transform of fixed size)": lambda: pm.Wishart(
        "x", nu=6, V=v(COV), default_transform=pm.distributions.transforms.CholeskyCovTransform(3)
    ),
}


def missing():
    """Distributions that this PyMC ships, and that have no entry here."""
    return set(pm.distributions.__all__) - ABSTRACT - {name.partition("(")[0] for name in MODELS}


def check(name, **options):
    with warnings.catch_warnings(action="ignore"), pm.Model() as model:
        MODELS[name]()
    return comparisons.check_consistency(model, **options)


def row(name, seed):
    try:
        result = check(name, seed=seed)
    except Exception as error:
        return name, "not built", "", f"{type(error).__name__}: {error}".partition("\n")[0][:200]
    notes = [finding.text for finding in result.findings]
    notes += [f"Not checked: {each}" for each in result.unchecked if "it is flat" not in each]
    return name, result.verdict, f"{result.seconds:.1f}", ". ".join(notes)


if __name__ == "__main__":
    assert not missing(), missing()
    names = [name for name in MODELS if name.startswith(tuple(sys.argv[1:]) or "")]
    header = ["distribution", "verdict", "seconds", "notes"]
    table(f"PyMC {pm.__version__}", header, map(partial(row, seed=1), names))
