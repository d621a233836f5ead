"""PLC against the neighbour searches of scikit-learn and faiss."""

from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

from benchmarks.data import clusters, noise, warm_up
from benchmarks.timing import Row, compared, duration, peak_megabytes, timed
from plc import PLCClassifier
from plc._core.neighbors import EuclideanSearch

K = 25  # PLC's largest


def fit() -> Iterator[Row]:
    warm_up(PLCClassifier())
    narrow = [(n, d) for d in (3, 10, 40) for n in (5_000, 20_000, 100_000)]
    for draw in noise, clusters:
        for n, d in [*narrow, (5_000, 100), (50_000, 100), (5_000, 1000), (20_000, 1000)]:
            X, y = draw(n, d)
            ours, _ = timed(partial(PLCClassifier().fit, X, y))
            peers = {"faiss": timed(partial(_faiss, X))[0]}
            for algorithm in ["kd_tree"] * (d <= 10) + ["brute"] * (n * d < 1e6):
                peers[algorithm] = timed(partial(_scikit_learn, X, algorithm))[0]
            peer = min(peers, key=peers.__getitem__)
            exact = NearestNeighbors(n_neighbors=K + 1).fit(X).kneighbors(X[:500])[1][:, 1:]
            same = EuclideanSearch(X).among_rows(X, K).indices[:500] == exact
            work, target = f"{draw.__name__} {n:,} × {d}", 3 if d <= 40 else 1.5
            yield compared(work, ours, peer, peers[peer], target, f"{same.mean():.1%}")


def predict() -> Iterator[Row]:
    warm_up(PLCClassifier())
    for n, d in (1_000, 10), (20_000, 3), (20_000, 10), (20_000, 40), (20_000, 200):
        X, y = clusters(n + 10_000, d)
        model = PLCClassifier().fit(X[:n], y[:n])
        algorithms = ["brute"] + ["kd_tree"] * (d <= 10)
        peers = {name: KNeighborsClassifier(K, algorithm=name) for name in algorithms}
        for queries in X[n : n + 1], X[n:]:
            ours, _ = timed(partial(model.predict, queries))
            times = {}
            for name, peer in peers.items():
                peer.set_params(n_jobs=-1 if len(queries) > 1 else None).fit(X[:n], y[:n])
                times[name] = timed(partial(peer.predict, queries))[0]
            best = min(times, key=times.__getitem__)
            exact = peers[best].kneighbors(queries)[1]
            same = EuclideanSearch(X[:n]).query(queries, K).indices == exact
            work = f"{len(queries):,} new among {n:,} × {d}"
            yield compared(work, ours, best, times[best], 3, f"{same.mean():.1%}")


def scale() -> Iterator[Row]:
    for draw in noise, clusters:
        for n in 100_000, 1_000_000:
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:  # for a peak of its own
                seconds, peak = fresh.submit(_fit_alone, draw, n).result()
            yield {
                "Work": f"{draw.__name__} {n:,} × 10",
                "Fit": duration(seconds),
                "Peak memory": f"{peak:.2f} GB",
            }


def approximate() -> Iterator[Row]:
    """Wide data at scale: faiss's inverted-file index supplies the graph."""
    import faiss
    from scipy.sparse import csr_array

    n, d = 1_000_000, 100
    X, y = clusters(n + 5_000, d)
    X = X.astype(np.float32)

    def graph(index: faiss.Index, rows: np.ndarray) -> csr_array:
        squared, found = index.search(rows, K + 1)
        entries = (
            np.sqrt(squared.clip(0)).ravel(),
            found.ravel(),
            np.arange(0, found.size + 1, K + 1),
        )
        return csr_array(entries, shape=(len(rows), n))

    def build() -> tuple[faiss.Index, csr_array]:
        index = faiss.index_factory(d, "IVF2048,Flat")
        index.train(X[:100_000])
        index.add(X[:n])
        index.nprobe = 4
        return index, graph(index, X[:n])

    searching, (index, neighbors) = timed(build, 0)
    fitting, model = timed(lambda: PLCClassifier(metric="precomputed").fit(neighbors, y[:n]), 0)
    truth = NearestNeighbors(n_neighbors=K + 1).fit(X[:n]).kneighbors(X[:500])[1]
    found = neighbors.indices.reshape(n, -1)[:500]
    yield {
        "Work": f"clusters {n:,} × {d}",
        "Approximate graph": duration(searching),
        "True neighbours found": f"{(truth[:, :, None] == found[:, None]).any(axis=2).mean():.1%}",
        "Fit": duration(fitting),
        "Accuracy": f"{model.score(graph(index, X[n:]), y[n:]):.1%}",
    }


def _faiss(X: np.ndarray) -> None:
    import faiss

    faiss.knn(single := X.astype(np.float32), single, K + 1)


def _scikit_learn(X: np.ndarray, algorithm: str) -> None:
    NearestNeighbors(n_neighbors=K, algorithm=algorithm, n_jobs=-1).fit(X).kneighbors()


def _fit_alone(draw: Callable, n: int) -> tuple[float, float]:
    warm_up(PLCClassifier())
    seconds, _ = timed(partial(PLCClassifier().fit, *draw(n, 10)))
    return seconds, peak_megabytes() / 2**10
