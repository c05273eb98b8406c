"""Bootstrap intervals and tests over articles. All are seeded."""

import numpy as np

INTERVAL_RESAMPLES = 1000
TEST_RESAMPLES = 10_000


def _resampled_means(values: np.ndarray, resamples: int) -> np.ndarray:
    generator = np.random.default_rng(0)
    return np.array([generator.choice(values, len(values)).mean() for _ in range(resamples)])


def interval(values: np.ndarray) -> list[float]:
    """The 95% percentile interval of the mean of [N] values."""
    return np.percentile(_resampled_means(values, INTERVAL_RESAMPLES), [2.5, 97.5]).tolist()


def pooled_share(parts: np.ndarray, wholes: np.ndarray) -> np.ndarray:
    """Linearises the ratio Σ parts / Σ wholes: [N] values with its mean and its variance."""
    size = max(wholes.sum(), 1) / len(wholes)
    share = parts.mean() / size
    return share + (parts - share * wholes) / size


def paired_test(first: np.ndarray, second: np.ndarray) -> dict[str, object]:
    """The mean `difference`, first less second, its `interval`, and its two-sided `p`.

    `p` is the share of resamples that stray from the observed difference by at least that
    difference, which is how often chance would give it if the systems were equal.
    """
    differences = first - second
    observed, means = differences.mean(), _resampled_means(differences, TEST_RESAMPLES)
    extreme = np.count_nonzero(np.abs(means - observed) >= abs(observed))
    return {
        "difference": float(observed),
        "interval": np.percentile(means, [2.5, 97.5]).tolist(),
        # One article shows no spread, and so no evidence.
        "p": (int(extreme) + 1) / (TEST_RESAMPLES + 1) if len(differences) > 1 else 1.0,
    }
