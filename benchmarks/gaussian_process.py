"""The optimised EP classifier against GPy's EP and scikit-learn's Laplace approximation."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.stats import gmean
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import RBF
from threadpoolctl import threadpool_limits

from benchmarks import peers
from benchmarks.real import paper_splits
from benchmarks.timing import Row, compared, timed
from plc.baselines import EPClassifier


def optimised() -> Iterator[Row]:
    import GPy  # noqa: F401  (loaded before the clock starts)

    times = []
    leads = []
    with threadpool_limits(1):  # faster than two threads for both peers, at this size
        for _, X, y in paper_splits():
            ours, model = timed(partial(EPClassifier(1.0, 1.0).fit, X, y), 0.2)
            try:
                gpy, peer = timed(partial(peers.gaussian_process, X, y, optimize=True), 0.2)
            except Exception:  # GPy fails on some splits, in several ways
                continue
            laplace, _ = timed(partial(GaussianProcessClassifier(1.0 * RBF(1.0)).fit, X, y), 0.2)
            times.append((ours, gpy, laplace))
            # GPy's own figure may come from sites that have not converged.
            kernel = peer.kern.lengthscale[0], np.sqrt(peer.kern.variance[0])
            theirs = EPClassifier(*kernel, optimize=False).fit(X, y).log_marginal_likelihood_
            leads.append(model.log_marginal_likelihood_ - theirs)
    ours, gpy, laplace = gmean(times)
    work = f"geometric mean of the {len(times)} datasets that GPy can fit, one thread"
    answers = f"log marginal likelihood {min(leads):+.3f} to {max(leads):+.1f}"
    yield compared(work, ours, "GPy", gpy, answers)
    yield compared(work, ours, "Laplace", laplace, "another approximation")
