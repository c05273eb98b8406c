"""Finds the id, the article and the summaries among named columns."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from data_pipeline.readers.rows import ReadOptions, Row, Wanted

# Groups of names, by rank. Two columns of the first group that is present are ambiguous.
_ARTICLE_NAMES = (("article", "document", "text"), ("body", "content"), ("source",))
_SUMMARY_NAMES = (
    ("highlights", "summary"),
    ("abstract", "target", "reference", "references", "summaries"),
)


class ColumnError(Exception):
    """Why names do not say which column is which. The message names the flag that settles it."""


class Columns(NamedTuple):
    """The places, among a row's values, of those that are read."""

    names: Sequence[str]
    id: int | None
    articles: list[int]
    summaries: list[int]

    def row(self, values: Sequence[Any], default_id: str, place: str) -> Row:
        """Makes a row of one value for each name."""
        given_id = None if self.id is None else values[self.id]
        row_id = (_scalar(given_id) or "").strip() or default_id
        try:
            article = "\n".join(text for n in self.articles for text in self._texts(values, n))
            references = []
            for number in self.summaries:
                texts = self._texts(values, number)
                # A list of highlights is the lines of one summary; any other is of whole ones.
                references += (
                    ["\n".join(texts)] if _plain(self.names[number]) == "highlights" else texts
                )
        except ColumnError as error:
            return Row(row_id, place=place, problem=str(error))
        return Row(row_id, article, references, place)

    def _texts(self, values: Sequence[Any], number: int) -> list[str]:
        items = values[number] if isinstance(values[number], list) else [values[number]]
        texts = [_scalar(item) for item in items]
        if None in texts:
            raise ColumnError(f"{self.names[number]!r} is not text")
        return [text for text in texts if text]


def _scalar(value: Any) -> str | None:
    """A value as text; None for one that has none. Spreadsheets turn a year into a number."""
    if value is None or value != value:  # NaN is how data frames write an empty cell
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return None if isinstance(value, bool | list | Mapping) else str(value)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", " ", name).strip().casefold()


def _named(names: Sequence[str], wanted: str, flag: str) -> int:
    found = [n for n, name in enumerate(names) if name == wanted]
    found = found or [n for n, name in enumerate(names) if _plain(name) == _plain(wanted)]
    if len(found) != 1:
        problem = "more than one" if found else "no"
        raise ColumnError(f"{problem} column {wanted!r} among {_shown(names)}; see {flag}")
    return found[0]


def _usual(names: Sequence[str], groups: Sequence[Sequence[str]], kind: str) -> list[int]:
    plain = [_plain(name) for name in names]
    for group in groups:
        found = [n for n, name in enumerate(plain) if name in group]
        if len(found) > 1:
            both = " and ".join(repr(names[n]) for n in found)
            raise ColumnError(f"{both} could each hold the {kind}; choose with --{kind}-column")
        # Further references stand in numbered columns: `summary 2`, or `reference_1` and so on.
        numbered = re.compile(rf"(?:{'|'.join(group)}) ?\d+")
        found += [
            n for n, name in enumerate(plain) if kind == "summary" and numbered.fullmatch(name)
        ]
        if found:
            return found
    raise ColumnError(f"no {kind} column among {_shown(names)}; name it with --{kind}-column")


def _shown(names: Sequence[str]) -> list[str]:
    return [name[:30] for name in names[:12]]


def find_columns(names: Sequence[str], options: ReadOptions, wanted: Wanted) -> Columns:
    """Chooses columns by the options, or else by their usual names."""
    id_column = next((n for n, name in enumerate(names) if _plain(name) == "id"), None)
    given = options.article_columns if Wanted.ARTICLES in wanted else ()
    articles = [_named(names, name, "--article-column") for name in given]
    summaries = []
    if Wanted.SUMMARIES in wanted and options.summary_column:
        summaries = [_named(names, options.summary_column, "--summary-column")]

    def others(taken: list[int]) -> list[str]:
        return [f"({name}: taken)" if n in taken else name for n, name in enumerate(names)]

    if Wanted.ARTICLES in wanted and not articles:
        articles = _usual(others(summaries), _ARTICLE_NAMES, "article")
    if Wanted.SUMMARIES in wanted and not summaries:
        summaries = _usual(
            others(articles if options.article_columns else []), _SUMMARY_NAMES, "summary"
        )
    if options.id_column:
        id_column = _named(names, options.id_column, "--id-column")
    return Columns(names, id_column, articles, summaries)


def row_of_fields(
    fields: Mapping[str, Any], default_id: str, place: str, options: ReadOptions, wanted: Wanted
) -> Row:
    """Makes a row in a format where each row names its own fields."""
    try:
        return find_columns(list(fields), options, wanted).row(
            list(fields.values()), default_id, place
        )
    except ColumnError as error:
        own_id = _scalar(fields.get(options.id_column or "id"))
        return Row(own_id or default_id, place=place, problem=str(error))
