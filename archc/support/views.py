"""What notebooks show."""

from functools import singledispatch

from markupsafe import Markup


@singledispatch
def html_of(record: object) -> Markup | None:
    """Records lie below `display/`, which registers their tables here."""
    return None


class Viewed:
    def _repr_html_(self) -> str | None:
        html = html_of(self)
        return None if html is None else str(html)


class View:
    """A piece of a page, which a notebook shows. `html` can go into any other."""

    def __init__(self, description: str, html: Markup) -> None:
        self.description, self.html = description, html

    def _repr_html_(self) -> str:
        return str(self.html)

    def __repr__(self) -> str:
        return f"<archc view of {self.description}>"
