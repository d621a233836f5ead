import base64
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from matplotlib import style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from plc.reports import ReportSettings, Results, bibliography, build_report
from plc.reports.document import Figure, Table
from plc.reports.figures.canvas import STYLE
from plc.reports.render import latex

AWKWARD = ["a_b%c&d#e", "x|y<b>z", "=SUM(A1)", "$x^2$~{\\", "[1]*--`", "_λ é 支_"]
needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")


class Page(HTMLParser):
    """The tags of an HTML page, and the text of each of its cells."""

    def __init__(self, source):
        super().__init__()
        self.tags, self.cells, self.inside = [], [], False
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        if tag in ("td", "th"):
            self.cells.append("")
            self.inside = True

    def handle_endtag(self, tag):
        self.inside &= tag not in ("td", "th")

    def handle_data(self, data):
        if self.inside:
            self.cells[-1] += data


@pytest.fixture(scope="module")
def folder(study, tmp_path_factory):
    """A report with every part, in which every name is awkward."""
    methods = pd.DataFrame({"method": AWKWARD, "estimator": "my.Model", "scaling": "none"}).assign(
        params=[{"name": name} for name in AWKWARD], cite=[("cortes1995", "unknown")] * 6
    )
    x1, x2 = np.mgrid[:4, :4].reshape(2, -1)
    points = pd.DataFrame({"dataset": AWKWARD[0], "x1": x1, "x2": x2, "label": x1 > x2})
    regions = pd.concat(points.assign(method=name) for name in AWKWARD[2:4])
    provenance = {"seed": 7, "protocol_text": "Ten splits.", "versions": {"scikit-learn": "1.9"}}
    missing = {"- gone": "100% <lost>"}
    results = Results(study(AWKWARD, AWKWARD), None, methods, missing, points, regions, provenance)
    folder = tmp_path_factory.mktemp("report")
    build_report(results, ReportSettings(title="R&D_1")).write(folder)
    return folder


def read(path):
    return path.read_text(encoding="utf-8")


def compile_tex(folder, name):
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", name]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout[-2000:]
    assert not re.search("Overfull|Float too large", run.stdout)


def test_every_table_and_figure_comes_in_every_form(folder):
    for part, suffixes in ("tables", {".md", ".tex", ".csv"}), ("figures", {".svg", ".pdf"}):
        files = {path.name for path in (folder / part).iterdir()}
        names = set(re.findall(rf"{part}/(\w+)", read(folder / "report.tex")))
        assert len(names) >= 5
        assert files == {name + suffix for name in names for suffix in suffixes}


def test_names_stay_text_in_markdown(folder):
    page = Page(MarkdownIt().enable(["table", "strikethrough"]).render(read(folder / "report.md")))
    assert set(AWKWARD) <= set(page.cells)
    assert not {"b", "em", "a", "lost"} & {tag for tag, _ in page.tags}


def test_names_stay_text_in_a_page_that_needs_no_other_file(folder):
    page = Page(read(folder / "report.html"))
    assert set(AWKWARD) <= set(page.cells)
    links = [at[key] for _, at in page.tags for key in ("src", "href") if key in at]
    assert all(link.startswith(("data:", "#")) for link in links)
    images = {base64.b64decode(link.split(",")[1]) for link in links if link.startswith("data:")}
    assert images == {path.read_bytes() for path in folder.glob("figures/*.svg")}


def test_names_stay_text_in_figures_and_csv(folder):
    assert set(AWKWARD) <= set(ElementTree.parse(folder / "figures/time.svg").getroot().itertext())
    names = set(pd.read_csv(folder / "tables/scores.csv")["method"])
    assert names == set(AWKWARD) - {"=SUM(A1)"} | {"'=SUM(A1)"}


@needs_tex
def test_names_stay_text_in_latex(folder):
    compile_tex(folder, "report")
    if shutil.which("pdftotext"):
        text = subprocess.check_output(["pdftotext", "report.pdf", "-"], cwd=folder, text=True)
        assert all(name in text for name in ["a_b%c&d#e", "x|y<b>z", "=SUM(A1)", "[1]*--"])


@needs_tex
@pytest.mark.parametrize("options", ["", "twocolumn"])
def test_large_tables_fit_another_document(study, tmp_path, options):
    made = build_report(Results(study(15, 70, step=0.004, repeats=3)))
    tables = [b for b in made.document.blocks if isinstance(b, Table)][:4]
    body = "\\clearpage\n".join(map(latex.table, tables))
    preamble = rf"\documentclass[{options}]{{article}}\usepackage{{booktabs,graphicx}}"
    source = rf"{preamble}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "paper.tex").write_text(source, encoding="utf-8")
    compile_tex(tmp_path, "paper")
    assert latex.table(tables[0]).count(r"\pm") == 15 * 70 + 1


def test_the_methods_paragraph_cites_what_its_bibliography_holds(folder):
    paragraph = read(folder / "methods.tex")
    cited = set(",".join(re.findall(r"\\cite\{(.*?)\}", paragraph)).split(","))
    assert cited == set(re.findall(r"@\w+\{(\w+),", read(folder / "references.bib")))
    assert {"cortes1995", "nadeau2003", "holm1979", "pedregosa2011"} <= cited
    assert all(fact in paragraph for fact in ["Ten splits.", "seed was 7", "scikit-learn 1.9"])


def test_references_are_read_from_bibtex():
    (reference,) = bibliography.references(["nadeau2003", "nadeau2003", "unknown"])
    assert reference.short == "Nadeau and Bengio, 2003"
    assert reference.text.endswith("Generalization Error. Machine Learning, 52, 239–281, 2003.")


@pytest.mark.parametrize(("methods", "datasets"), [(2, 3), (15, 70)])
def test_labels_neither_overlap_nor_leave_the_figure(study, methods, datasets):
    names = [f"GradientBoosting_tuned_v{i}" if i % 3 else f"m{i}" for i in range(methods)]
    datasets = [f"blood-transfusion-service-center-{i}" for i in range(datasets)]
    made = build_report(Results(study(names, datasets, step=0.002, repeats=3)))
    for block in [block for block in made.document.blocks if isinstance(block, Figure)][:4]:
        with style.context(["default", STYLE]):
            figure = block.draw()
            FigureCanvasAgg(figure).draw()
            hidden = {t for a in figure.axes for t in _undrawn_ticks(a)}
            texts = [t for t in figure.findobj(Text) if t.get_text() and t.get_visible()]
            boxes = [(t.get_window_extent().padded(-0.5), t) for t in texts if t not in hidden]
        for box, text in boxes:
            assert figure.bbox.count_contains(box.corners()) == 4, (block.name, text)
        for (a, first), (b, second) in combinations(boxes, 2):
            assert not a.overlaps(b), (block.name, first, second)


def _undrawn_ticks(axes):
    for axis in axes.xaxis, axes.yaxis:
        low, high = sorted(axis.get_view_interval())
        for tick in axis.get_major_ticks():
            if not (axes.axison and low <= tick.get_loc() <= high):
                yield tick.label1


def test_the_same_results_give_the_same_files(study, tmp_path):
    for name in "ab":
        build_report(Results(study(2, 1))).write(tmp_path / name)
    for path in (tmp_path / "a").rglob("*.*"):
        assert path.read_bytes() == (tmp_path / "b" / path.relative_to(tmp_path / "a")).read_bytes()


def test_importing_draws_nothing():
    code = "import sys, plc.reports; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
