"""Works out some figures of the arm `alone` from a steps.csv, with SciPy and statsmodels alone."""
import json
import sys

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import stats
from statsmodels.discrete.conditional_models import ConditionalLogit
from statsmodels.stats.proportion import proportion_confint

rows = pd.read_csv(sys.argv[1], encoding="utf-8-sig")
clusters = rows.repository.nunique()
critical = stats.t.ppf(0.975, clusters - 1)


def resampled(table, column):
    parts = table.groupby("repository")[column].agg(["sum", "count"]).astype(float)
    ratio = lambda sums, counts, axis: sums.sum(axis) / counts.sum(axis)
    return stats.bootstrap((parts["sum"], parts["count"]), ratio, paired=True, n_resamples=20_000, method="percentile", rng=1)


def figure(table, column, is_rate=False):
    value, drawn = table[column].mean(), resampled(table, column)
    error = drawn.standard_error * np.sqrt(clusters / (clusters - 1))
    low, high = value - critical * error, value + critical * error
    if not is_rate:
        residuals = table.groupby("repository")[column].agg(lambda own: (own - value).sum())
        lean = error * stats.skew(residuals) / np.sqrt(clusters) * (2 * critical**2 + 1) / 6
        low, high = low + min(0, lean), high + max(0, lean)
    else:
        size = value * (1 - value) / error**2
        low, high = proportion_confint(value * size, size, alpha=2 * stats.norm.sf(critical), method="wilson")
    return {"value": value, "low": low, "high": high, "percentile": list(drawn.confidence_interval)}


def odds(slope, error, repositories):
    margin = stats.t.ppf(0.975, repositories - 1) * error
    return dict(zip(["value", "low", "high"], np.exp([slope, slope - margin, slope + margin])))


def attempts(arm):
    own = rows[rows.arm == arm].assign(passed=lambda steps: steps.status == "passed")
    table = own.groupby(["repository", "chain", "attempt"]).agg(
        failing=("failingTests", "last"), clean=("passed", "all"), regressed=("regressed", "any"), cost=("cost", "sum")
    )
    return table.assign(complete=table.failing == 0).astype(float)


steps = rows[rows.arm == "alone"].assign(missed=lambda own: 1 - own.ownPassedFirst, cell=lambda own: own.chain + "/" + own.step.astype(str))
alone = attempts("alone")
plain = sm.GEE(steps.missed, sm.add_constant(steps.unnoticed), steps.repository, family=sm.families.Binomial()).fit(cov_type="bias_reduced")

varying = steps.groupby("cell").filter(lambda same: same.missed.nunique() > 1 and same.unnoticed.nunique() > 1)
conditional = lambda some: ConditionalLogit(some.missed, some[["unnoticed"]], groups=some.cell)
slope = conditional(varying).fit(method="newton").params.to_numpy()
models = [conditional(some) for _, some in varying.groupby("repository")]
scores, curvatures = (np.array([getattr(model, part)(slope).item() for model in models]) for part in ["score", "hessian"])

reference = rows[rows.arm == "reference"].groupby(["chain", "step"]).ownPassedFirst.mean().rename("fromReference")
later = steps[steps.position > 1].join(reference, on=["chain", "step"])

json.dump(
    {
        "resampled": {
            "completion": figure(alone, "complete", True),
            "clean": figure(alone, "clean", True),
            "regressions": figure(alone, "regressed", True),
            "requests": figure(steps, "ownPassed", True),
            "cost": figure(alone, "cost"),
            "gain": figure(attempts("named") - alone, "complete"),
            "compounding": figure(later.assign(gap=later.fromReference - later.ownPassedFirst), "gap"),
        },
        "odds": {
            "oddsPerFailure": odds(plain.params.unnoticed, plain.bse.unnoticed, clusters),
            "oddsPerFailureSameStep": odds(slope[0], np.linalg.norm(scores / (curvatures.sum() - curvatures)), len(models)),
        },
        "critical": [stats.t.ppf(0.975, freedom) for freedom in range(1, 301)],
    },
    sys.stdout,
)
