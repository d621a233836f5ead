"""The papers' datasets, from the package, from a folder, and from servers."""

import re
from dataclasses import replace
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
import yaml

from plc.datasets import Recipe, load

# Columns, class sizes, and the start of the digest, which covers the values and the rows' order.
OFFLINE = {
    "two_spirals": (2, (97, 97), "ec7dfb62"),
    "german": (24, (700, 300), "466790dd"),
    "transfusion": (4, (570, 178), "d8428198"),
    "cancer": (9, (444, 239), "f268da27"),
    "haberman": (3, (225, 81), "39ed4642"),
    "spect": (22, (212, 55), "bbc65801"),
    "statlog_heart": (13, (150, 120), "321ff0f3"),
    "ionosphere": (33, (225, 126), "c89b3b76"),
    "mammographic": (5, (427, 403), "13d3397d"),  # the paper has 16 rows fewer
    "monk": (6, (216, 216), "66e0254c"),
    "pima": (8, (500, 268), "182b05a9"),
    "sonar": (60, (111, 97), "7d4d1921"),
    "tic_tac_toe": (9, (626, 332), "ec8047ae"),
    "wdbc": (30, (357, 212), "b0a33745"),
    "salmon": (2, (50, 50), "e274ed8c"),
    "mixture": (2, (100, 100), ""),
}
DOWNLOADED = {
    "bands": (30, (217, 133), "ad39f483"),
    "hill_valley": (100, (311, 295), "6852de34"),
    "parkinsons": (22, (147, 48), "ffbde887"),
}


@pytest.fixture(scope="module")
def recipes():
    nodes = {}
    for name in [*OFFLINE, *DOWNLOADED]:
        nodes |= yaml.safe_load((files("plc.conf") / "datasets" / f"{name}.yaml").read_bytes())
    return {name: Recipe(**node) for name, node in nodes.items()}


@pytest.mark.parametrize("name", [*OFFLINE, *DOWNLOADED])
def test_shapes_match_the_papers(name, recipes, request):
    folder = request.getfixturevalue("mirrored") if name in DOWNLOADED else None
    if folder and not (folder / recipes[name].file).exists():
        pytest.skip(f"PLC_DATA_DIR has no {recipes[name].file}")
    dataset = load(recipes[name], data_dir=folder)
    n_columns, class_counts, digest = (OFFLINE | DOWNLOADED)[name]
    assert (dataset.X.shape[1], dataset.class_counts) == (n_columns, class_counts)
    assert dataset.digest.startswith(digest)
    assert dataset.groups is None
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


def test_a_recipes_ranks_apply_to_new_rows(recipes):
    dataset = load(recipes["tic_tac_toe"])
    table = pd.read_csv(files("plc.datasets") / "tables" / "tic_tac_toe.csv")
    np.testing.assert_array_equal(dataset.schema.features(table)[dataset.rows], dataset.X)


@pytest.mark.parametrize("file", ["dataset.arff", "dataset.pq"])
@pytest.mark.parametrize(
    ("number", "name"),
    [(15, "cancer"), (50, "tic_tac_toe"), (1464, "transfusion"), (6332, "bands")],
)
def test_openmls_own_replies_give_our_tables(number, name, file, recipes, mirrored, openml):
    if not (folder := mirrored / "openml" / str(number)).exists():
        pytest.skip("PLC_DATA_DIR has no recorded OpenML replies")
    server = openml.server
    description = (folder / "description.xml").read_text(encoding="utf-8")
    description = re.sub(r"(?<=url>)https?://[^<]+\.", f"{server.url}/dataset.", description)
    server.files[f"/data/{number}"] = description.encode()
    server.files[f"/{file}"] = (folder / file).read_bytes()

    def rows_by_class(dataset):
        return sorted(sorted(dataset.X[dataset.y == label].tolist()) for label in (0, 1))

    fetched = load(replace(recipes[name], bundled=None, openml=number), openml.downloads)
    assert server.requests[-1] == f"/{file}"
    assert rows_by_class(fetched) == rows_by_class(load(recipes[name], data_dir=mirrored))


def test_a_supplied_file_is_verified_and_never_deleted(recipes, tmp_path):
    (file := tmp_path / "parkinsons.data").write_text("name,a,status\nx,1.5,0\ny,2.5,1\n")
    with pytest.raises(ValueError, match="not the expected table"):
        load(recipes["parkinsons"], data_dir=tmp_path)
    assert file.exists()
