"""One request for a page: its checkout, its query and its paged lists."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Generic, TypeVar
from urllib.parse import quote, urlencode

from starlette.requests import Request

from forestay.base.errors import ForestayError
from forestay.core.runtime import Call, Runtime
from forestay.core.scope import Caller, Checkout, Scope
from forestay.features.projects import store as projects
from forestay.server.dashboard.rendering import Values
from forestay.server.invoke import invoke

T = TypeVar("T")

_CALLER = Caller("dashboard")
_LONGEST_NUMBER = 18
_MOST_KEPT = 60


@dataclass(frozen=True)
class Listing(Generic[T]):
    """One page of a list, with links to the first page and the next where there are any."""

    rows: list[T]
    first: str | None
    next: str | None


class PageRequest:
    def __init__(self, runtime: Runtime, request: Request) -> None:
        self.runtime = runtime
        self.path_params = request.path_params
        self.query = dict(request.query_params)
        self._path: str = request.scope["path"]
        self._checkout: Checkout | None = None
        self._checkouts: list[Checkout] = []

    async def read(self, work: Callable[[Scope], T]) -> T:
        """Run a read in the checkout that the path names, if it names one."""

        def in_checkout(scope: Scope) -> T:
            if "checkout" in self.path_params:
                self._enter(scope)
            return work(scope)

        return await Call(self.runtime, "dashboard", caller=_CALLER).read(in_checkout)

    async def ask(self, operation: str, **arguments: object) -> dict[str, Any]:
        """Run an operation in the checkout of the last read."""
        where = self._checkout
        return await invoke(self.runtime, operation, arguments, project=where, caller=_CALLER)

    def frame(self) -> Values:
        """Return the values that the header and the shared macros need."""
        values: Values = {"now": self.runtime.clock.now(), "query": self.query, "link": self.link}
        if checkout := self._checkout:
            base = f"/projects/{checkout.id}"
            values |= {"checkout": checkout, "checkouts": self._checkouts, "base": base}
        return values

    def number(self, name: str) -> int:
        """Read a number from the query. A missing or mangled one is 0, the first page."""
        return whole_number(self.query.get(name, ""))

    def kept(self) -> list[str]:
        """List the ids of the rows that the reader touched, which stay. See static/reading.js."""
        return list(filter(None, self.query.get("kept", "").split(",")))[-_MOST_KEPT:]

    def link(self, **changed: object) -> str:
        """Link to this page with some query parameters changed. None removes one."""
        given = self.query | {"kept": None} | changed
        query = {name: value for name, value in given.items() if value}
        return quote(self._path) + (f"?{urlencode(query)}" if query else "")

    def listing(
        self, name: str, rows: Iterable[T], size: int, cursor: Callable[[T, T], object]
    ) -> Listing[T]:
        """Take one page of the rows, and link to the first page and the next.

        `name` is the query parameter that holds the cursor, and the id of the list's section.
        `cursor` is given the last row that is shown and the first that is not.
        """
        taken = list(islice(rows, size + 1))
        following = cursor(*taken[-2:]) if len(taken) > size else None
        return Listing(
            taken[:size],
            f"{self.link(**{name: None})}#{name}" if self.query.get(name) else None,
            f"{self.link(**{name: following})}#{name}" if following else None,
        )

    def sliced(self, name: str, rows: Sequence[T], size: int) -> Listing[T]:
        offset = self.number(name)
        return self.listing(name, rows[offset:], size, lambda *_: offset + size)

    def _enter(self, scope: Scope) -> None:
        checkout = projects.checkout_by_id(scope.tx, whole_number(self.path_params["checkout"]))
        if checkout is None:
            raise ForestayError("not_found", "There is no such project. It may have been removed.")
        self._checkout = scope.checkout = checkout
        self._checkouts = projects.checkouts_of(scope.tx, checkout.project_id)


def whole_number(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) <= _LONGEST_NUMBER else 0
