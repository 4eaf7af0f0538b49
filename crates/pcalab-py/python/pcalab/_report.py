"""The page of a fitted model."""

from os import PathLike

from . import _core


class Report:
    """One self-contained page. A notebook shows it."""

    def __init__(self, page: str, fragment: str) -> None:
        self.html = page
        self._fragment = fragment

    def save(self, path: str | PathLike[str]) -> None:
        """Write it to a file."""
        _core.write_page(path, self.html)

    def _repr_html_(self) -> str:
        return self._fragment
