"""The papers' datasets, from the package, from a folder, and from servers."""

import hashlib
import re
from dataclasses import replace

import numpy as np
import pytest

from plc.datasets import Downloads, Recipe, Unavailable, load
from plc.experiments.config import build_jobs, compose
from plc.experiments.progress import Display
from plc.experiments.splits import Protocol

# Columns, class sizes, and the test size that the means of the paper's Table 2 imply.
OFFLINE = {
    "two_spirals": (2, (97, 97), 38),
    "german": (24, (700, 300), 200),
    "transfusion": (4, (570, 178), 150),
    "cancer": (9, (444, 239), 137),
    "haberman": (3, (225, 81), 61),
    "spect": (22, (212, 55), 53),
    "statlog_heart": (13, (150, 120), 54),
    "ionosphere": (33, (225, 126), 70),
    "mammographic": (5, (427, 403), 166),  # the paper has 16 rows fewer
    "monk": (6, (216, 216), 86),
    "pima": (8, (500, 268), 154),
    "sonar": (60, (111, 97), 41),
    "tic_tac_toe": (9, (626, 332), 191),
    "wdbc": (30, (357, 212), 113),
    "salmon": (2, (50, 50), 20),
    "mixture": (2, (100, 100), 40),
}
DOWNLOADED = {
    "bands": (30, (217, 133), 70),
    "hill_valley": (100, (311, 295), 121),
    "parkinsons": (22, (147, 48), 39),
}
ARFF = b"""@relation toy
@attribute row numeric
@attribute kind {a,b}
@attribute size numeric
@data
""" + b"".join(b"%d,%c,%d\n" % (i, b"ab"[i % 2], 250 + i % 5) for i in range(10))
DESCRIPTION = """<oml:data_set_description xmlns:oml="http://openml.org/openml">
<oml:id>7</oml:id><oml:name>toy</oml:name><oml:version>1</oml:version><oml:format>ARFF</oml:format>
<oml:url>{url}/7.arff</oml:url><oml:md5_checksum>{md5}</oml:md5_checksum>
<oml:default_target_attribute>kind</oml:default_target_attribute>
<oml:row_id_attribute>row</oml:row_id_attribute></oml:data_set_description>"""
SUITE = b"""<oml:study xmlns:oml="http://openml.org/openml"><oml:id>99</oml:id>
<oml:main_entity_type>task</oml:main_entity_type><oml:name>s</oml:name>
<oml:description>d</oml:description><oml:status>active</oml:status>
<oml:creation_date>2019-02-21</oml:creation_date><oml:creator>1</oml:creator>
<oml:data><oml:data_id>7</oml:data_id><oml:data_id>8</oml:data_id></oml:data>
<oml:tasks><oml:task_id>1</oml:task_id><oml:task_id>2</oml:task_id></oml:tasks></oml:study>"""


@pytest.fixture(scope="module")
def recipes():
    [config] = compose(["study=combined"])
    return {name: Recipe(**node) for name, node in config["datasets"].items()}


@pytest.fixture
def downloads(server, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENML_CACHE_DIR", str(tmp_path / "client"))
    description = DESCRIPTION.format(url=server.url, md5=hashlib.md5(ARFF).hexdigest())
    server.files |= {"/data/7": description.encode(), "/7.arff": ARFF, "/study/99": SUITE}
    return Downloads(openml=server.url, uci=server.url, cache=str(tmp_path / "cache"), timeout=5)


@pytest.mark.parametrize("name", [*OFFLINE, *DOWNLOADED])
def test_shapes_match_the_papers(name, recipes, request):
    folder = request.getfixturevalue("mirrored") if name in DOWNLOADED else None
    if folder and not (folder / recipes[name].file).exists():
        pytest.skip(f"PLC_DATA_DIR has no {recipes[name].file}")
    dataset = load(recipes[name], data_dir=folder)
    _, test = next(Protocol().splits(dataset, seed=0)).apply(dataset)
    assert (dataset.X.shape[1], dataset.class_counts, test.sum()) == (OFFLINE | DOWNLOADED)[name]
    assert np.isfinite(dataset.X).all()
    assert not dataset.levels
    assert dataset.credit


def test_the_mixture_has_the_papers_moments(recipes):
    recipe = recipes["mixture"]
    dataset = load(replace(recipe, params=recipe.params | {"rows_per_class": 20_000}))
    for label, mean, half in (0, [-0.5, -0.5], [1, 1]), (1, [0.5, 0], [1, 0.5]):
        rows = dataset.X[dataset.y == label]
        np.testing.assert_allclose(rows.mean(axis=0), mean, atol=0.03)
        expected = np.array([[0.8, -0.5], [-0.5, 0.8]]) + np.outer(half, half)
        np.testing.assert_allclose(np.cov(rows.T), expected, atol=0.05)


@pytest.mark.parametrize(
    ("number", "name"),
    [(15, "cancer"), (50, "tic_tac_toe"), (1464, "transfusion"), (6332, "bands")],
)
def test_openmls_own_replies_give_our_tables(number, name, recipes, mirrored, server, downloads):
    if not (folder := mirrored / "openml" / str(number)).exists():
        pytest.skip("PLC_DATA_DIR has no recorded OpenML replies")
    description = (folder / "description.xml").read_text(encoding="utf-8")
    description = re.sub(r"(?<=url>)https?://[^<]+", f"{server.url}/table.arff", description)
    server.files[f"/data/{number}"] = description.encode()
    server.files["/table.arff"] = (folder / "dataset.arff").read_bytes()

    def rows_by_class(dataset):
        return sorted(sorted(dataset.X[dataset.y == label].tolist()) for label in (0, 1))

    fetched = load(replace(recipes[name], bundled=None, openml=number), downloads)
    assert server.requests == [f"/data/{number}", "/table.arff"]
    assert rows_by_class(fetched) == rows_by_class(load(recipes[name], data_dir=mirrored))


def test_openml_names_the_label_and_the_identifier(downloads):
    dataset = load(Recipe(openml=7), downloads)
    assert (dataset.columns, dataset.target, dataset.X.max()) == (("size",), "kind", 254)


def test_a_suite_goes_on_without_a_dataset_that_fails(downloads, tmp_path):
    where = f"download.openml={downloads.openml}", f"download.cache={downloads.cache}"
    configs = compose(["study=cc18", "methods=[majority]", f"output={tmp_path}", *where])
    [job] = build_jobs(configs, Display(quiet=True))
    assert (list(job.subject.datasets), list(job.subject.missing)) == (["cc18_7"], ["cc18_8"])


@pytest.fixture(params=["openml", "url"])
def remote(request, server, downloads, tmp_path):
    if request.param == "openml":
        return Recipe(openml=7)
    (tmp_path / "7.arff").write_bytes(ARFF)
    digest = load(Recipe(path=str(tmp_path / "7.arff"), target="kind")).digest
    return Recipe(url=f"{server.url}/7.arff", target="kind", digest=digest)


@pytest.mark.parametrize("fault", ["silent", "failing", "short", "dropped"])
def test_a_faulty_server_gives_one_line_and_spoils_nothing(remote, fault, server, downloads):
    server.faults["/7.arff"] = fault
    with pytest.raises(Unavailable, match=r"\A[^\n]*127\.0\.0\.1[^\n]*\Z"):
        load(remote, replace(downloads, timeout=0.2))
    server.faults.clear()
    assert len(load(remote, downloads).y) == 10


def test_a_warm_cache_needs_no_server(remote, server, downloads):
    first = load(remote, downloads)
    server.files.clear()
    assert load(remote, downloads).digest == load(remote, downloads).digest == first.digest


@pytest.mark.parametrize("kept", [0, len(ARFF) - 8])
def test_a_truncated_cache_is_fetched_again(remote, kept, downloads, tmp_path):
    first = load(remote, downloads)
    [cached] = (tmp_path / "cache").glob("*.arff")
    cached.write_bytes(ARFF[:kept])
    assert load(remote, downloads).digest == first.digest


def test_a_supplied_file_is_verified_and_never_deleted(recipes, tmp_path):
    (file := tmp_path / "parkinsons.data").write_text("name,a,status\nx,1.5,0\ny,2.5,1\n")
    with pytest.raises(ValueError, match="not the expected table"):
        load(recipes["parkinsons"], data_dir=tmp_path)
    assert file.exists()
