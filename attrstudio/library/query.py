"""Read a query: terms joined by and, or, not and brackets. `not` binds first, then `and`, then `or`."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from attrstudio.base.errors import AttrstudioError

_TOKEN = re.compile(r'[()]|["“”][^"“”]*["“”]?|[&|]+|[^\s()"“”&|]+')
_OPERATORS = ("and", "or", "not")
_SLIPS = {"&": "and", "&&": "and", "adn": "and", "nad": "and", "|": "or", "||": "or", "nto": "not"}
_MOST_DEPTH = 40


class QueryError(AttrstudioError):
    """`problem` lies at `query[start:end]`, which is empty where something is missing."""

    def __init__(self, problem: str, query: str, start: int, end: int) -> None:
        super().__init__(problem, query, start, end)
        self.problem, self.query, self.start, self.end = problem, query, start, end

    def __str__(self) -> str:
        before, wrong, after = (
            self.query[: self.start],
            self.query[self.start : self.end],
            self.query[self.end :],
        )
        marked = f"{before}>>{wrong}<<{after}".encode(errors="replace").decode()
        return " ".join(f"{self.problem} See character {self.start + 1}: {marked}".split())


@dataclass(frozen=True)
class Query:
    operator: str  # "and", "or", "not" or "term"
    parts: tuple["Query", ...] = ()
    term: str = ""  # in the form of `term_name`

    def terms(self) -> tuple[str, ...]:
        """Each once, in the order of writing."""
        found = [term for part in self.parts for term in part.terms()] if self.parts else [self.term]
        return tuple(dict.fromkeys(found))


def term_name(text: str) -> str:
    """Terms and attributes' names are compared in lower case, with single spaces."""
    return " ".join(text.lower().split())


def parse(text: str) -> Query:
    """Raises `QueryError`. It is quick enough to run on every key press."""
    return _Parser(text).whole()


@dataclass(frozen=True)
class _Token:
    kind: str  # an operator, a bracket, "word", "quoted" or "end"
    text: str
    start: int
    end: int


def _tokens(query: str) -> Iterator[_Token]:
    for match in _TOKEN.finditer(query):
        text = match[0].lower()
        if text in _SLIPS:
            problem = f'Write "{_SLIPS[text]}" here, or put the whole term in quotes.'
            raise QueryError(problem, query, *match.span())
        if text[0] not in '"“”':
            yield _Token(text if text in (*_OPERATORS, "(", ")") else "word", text, *match.span())
        elif len(text) == 1 or text[-1] not in '"“”':
            raise QueryError("This quotation mark is never closed.", query, match.start(), match.start() + 1)
        elif not text[1:-1].strip():
            raise QueryError("There is nothing between these quotation marks.", query, *match.span())
        else:
            yield _Token("quoted", text[1:-1], *match.span())
    yield _Token("end", "", len(query), len(query))


class _Parser:
    def __init__(self, query: str) -> None:
        self._query, self._rest = query, list(_tokens(query))[::-1]

    def whole(self) -> Query:
        found = self._either(0)
        if self._rest[-1].kind == ")":
            raise self._error("This bracket was never opened.", self._rest[-1])
        return found

    def _error(self, problem: str, token: _Token) -> QueryError:
        return QueryError(problem, self._query, token.start, token.end)

    def _joined(self, operator: str, part: Callable[[int], Query], depth: int) -> Query:
        parts = [part(depth)]
        while self._rest[-1].kind == operator:
            self._rest.pop()
            parts.append(part(depth))
        flat = tuple(each for one in parts for each in (one.parts if one.operator == operator else [one]))
        return Query(operator, flat) if len(parts) > 1 else parts[0]

    def _either(self, depth: int) -> Query:
        found = self._joined("or", self._both, depth)
        if self._rest[-1].kind not in (")", "end"):
            raise self._error('Put "and" or "or" before this.', self._rest[-1])
        return found

    def _both(self, depth: int) -> Query:
        return self._joined("and", self._single, depth)

    def _single(self, depth: int) -> Query:
        token = self._rest.pop()
        if depth > _MOST_DEPTH:
            raise self._error("The query is nested too deeply.", token)
        if token.kind == "not":
            return Query("not", (self._single(depth + 1),))
        if token.kind == "(":
            inner = self._either(depth + 1)
            if self._rest.pop().kind != ")":
                raise self._error("This bracket is never closed.", token)
            return inner
        if token.kind not in ("word", "quoted"):
            raise self._error("A word is missing here.", token)
        words = [token.text]
        while token.kind == self._rest[-1].kind == "word":
            words.append(self._rest.pop().text)
        return Query("term", term=term_name(" ".join(words)))
