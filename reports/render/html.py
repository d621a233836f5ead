"""One HTML page that needs no other file, and runs no script."""

from base64 import b64encode
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from plc.reports.document import Document


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("plc.reports.render", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.globals["zip"] = zip
    return environment.get_template("page.html.jinja")


def document(document: Document, images: Path) -> str:
    """The whole report, with its figures embedded from the folder `images`."""

    def image(name: str) -> str:
        return b64encode((images / f"{name}.svg").read_bytes()).decode()

    page = _template().render(document=document, image=image)
    return page.replace("•", "●").replace("◦", "○")  # the small ones look alike on a screen
