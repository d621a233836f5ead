"""PLC against the neighbour searches of scikit-learn and faiss."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

from benchmarks import settings
from benchmarks.real import NEEDS_TABLES, tables
from benchmarks.samples import clusters, noise, warm_up
from benchmarks.timing import Row, compared, duration, in_fresh_process, peak_megabytes, timed
from plc import PLCClassifier
from plc._core.neighbors import EuclideanSearch, make_search
from plc._core.threads import thread_count

K = 25  # PLC's largest
_TREE_COLUMNS = 20  # scikit-learn's tree loses to brute force beyond
_BRUTE_VALUES = 1e6  # and its brute force to faiss's
_CHECKED_ROWS = 500


def real_tables() -> Iterator[Row]:
    if settings.tables is None:
        yield NEEDS_TABLES
    for table in tables(3_000, 50_000):
        yield _against_searches(str(table), table.X, table.y)


def fit() -> Iterator[Row]:
    narrow = [(n, d) for d in (3, 10, 40) for n in (5_000, 50_000)]
    for draw in noise, clusters:
        for n, d in [*narrow, (5_000, 100), (20_000, 100), (5_000, 1000)]:
            yield _against_searches(f"{draw.__name__} {n:,} × {d}", *draw(n, d))


def other_metrics() -> Iterator[Row]:
    inputs = [(f"clusters 10,000 × {d}", *clusters(10_000, d)) for d in (5, 40)]
    inputs.append(("word counts 5,000 × 20,000, sparse", *_documents(5_000, 20_000)))
    for name, X, y in inputs:
        metrics = ["cosine", "manhattan"]
        if sparse.issparse(X):
            metrics.append("euclidean")
        for metric in metrics:
            model = PLCClassifier(metric=metric).fit(X[:2000], y[:2000])  # compiles
            ours, _ = timed(partial(model.fit, X, y))
            peers = {"brute": timed(partial(_scikit_learn, X, "brute", metric))[0]}
            if metric == "manhattan" and X.shape[1] <= _TREE_COLUMNS:
                peers["kd_tree"] = timed(partial(_scikit_learn, X, "kd_tree", metric))[0]
            peer = min(peers, key=peers.__getitem__)
            yield compared(f"{metric}, {name}", ours, peer, peers[peer], _agreement(X, metric))


def identical_rows() -> Iterator[Row]:
    warm_up(PLCClassifier())
    for n in 20_000, 200_000:
        seconds, _ = timed(partial(PLCClassifier().fit, np.ones((n, 5)), noise(n, 5)[1]))
        yield {"Work": f"{n:,} identical rows", "Fit": duration(seconds)}


def predict() -> Iterator[Row]:
    warm_up(PLCClassifier())
    for n, d in (1_000, 10), (20_000, 3), (20_000, 10), (20_000, 40), (20_000, 200):
        X, y = clusters(n + 10_000, d)
        model = PLCClassifier().fit(X[:n], y[:n])
        algorithms = ["brute", "kd_tree"] if d <= _TREE_COLUMNS else ["brute"]
        peers = {name: KNeighborsClassifier(K, algorithm=name) for name in algorithms}
        for queries in X[n : n + 1], X[n:]:
            ours, _ = timed(partial(model.predict, queries))
            times = {}
            for name, peer in peers.items():
                peer.set_params(n_jobs=thread_count(None) if len(queries) > 1 else None)
                peer.fit(X[:n], y[:n])
                times[name] = timed(partial(peer.predict, queries))[0]
            best = min(times, key=times.__getitem__)
            exact = peers[best].kneighbors(queries)[1]
            same = EuclideanSearch(X[:n]).query(queries, K).indices == exact
            work = f"{len(queries):,} new among {n:,} × {d}"
            yield compared(work, ours, best, times[best], f"{same.mean():.1%}")


def scale() -> Iterator[Row]:
    for draw in noise, clusters:
        for n in 100_000, 1_000_000:
            seconds, peak = in_fresh_process(_fit_alone, draw, n)
            yield {
                "Work": f"{draw.__name__} {n:,} × 10",
                "Fit": duration(seconds),
                "Peak memory": f"{peak:.2f} GB",
            }


def approximate() -> Iterator[Row]:
    """Wide data at scale: faiss's inverted-file index supplies the graph."""
    import faiss
    from scipy.sparse import csr_array

    n = 1_000_000
    d = 100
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


def _scikit_learn(X: Any, algorithm: str, metric: str = "euclidean") -> None:
    options = {"algorithm": algorithm, "metric": metric, "n_jobs": thread_count(None)}
    NearestNeighbors(n_neighbors=K, **options).fit(X).kneighbors()


def _against_searches(work: str, X: np.ndarray, y: np.ndarray) -> Row:
    """Our whole fit, against the fastest peer's search alone."""
    model = PLCClassifier().fit(X, y)  # compiles what this table needs
    ours, _ = timed(partial(model.fit, X, y), 0.5)
    peers = {"faiss": timed(partial(_faiss, X), 0.5)[0]}
    if X.shape[1] <= _TREE_COLUMNS:
        peers["kd_tree"] = timed(partial(_scikit_learn, X, "kd_tree"), 0.5)[0]
    if X.size < _BRUTE_VALUES:
        peers["brute"] = timed(partial(_scikit_learn, X, "brute"), 0.5)[0]
    peer = min(peers, key=peers.__getitem__)
    return compared(work, ours, peer, peers[peer], _agreement(X, "euclidean"))


def _agreement(X: Any, metric: str) -> str:
    """The share of the neighbours' distances that are scikit-learn's; their ties may differ."""
    search = make_search(X, np.arange(X.shape[0]), metric, None)
    ours = search.among_rows(X, K).squared_distances[:_CHECKED_ROWS]
    peer = NearestNeighbors(n_neighbors=K + 1, algorithm="brute", metric=metric).fit(X)
    theirs = peer.kneighbors(X[:_CHECKED_ROWS])[0][:, 1:]
    return f"{np.isclose(ours, theirs**2, rtol=1e-6).mean():.1%}"


def _documents(n: int, n_words: int) -> tuple[sparse.csr_array, np.ndarray]:
    """Counts of a hundred words each, whose frequencies follow Zipf's law."""
    rng = np.random.default_rng(0)
    frequencies = 1 / np.arange(1, n_words + 1)
    words = rng.choice(n_words, size=100 * n, p=frequencies / frequencies.sum()).astype(np.int32)
    documents = np.repeat(np.arange(n, dtype=np.int32), 100)
    counts = sparse.csr_array((np.ones(len(words)), (documents, words)), shape=(n, n_words))
    return counts, rng.integers(2, size=n)


def _fit_alone(draw: Callable, n: int) -> tuple[float, float]:
    warm_up(PLCClassifier())
    seconds, _ = timed(partial(PLCClassifier().fit, *draw(n, 10)))
    return seconds, peak_megabytes() / 2**10
