"""Finds the id, the article and the summaries among named columns, and makes rows of them."""

import itertools
import re
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from data_pipeline.errors import InputError
from data_pipeline.readers import limits
from data_pipeline.readers.lines import is_closed
from data_pipeline.readers.rows import ReadOptions, Row, Wanted

# Groups of names, by rank. Two columns of the first group that is present are ambiguous.
_ARTICLE_NAMES = (("article", "document", "text"), ("body", "content"), ("source",))
_SUMMARY_NAMES = (
    ("highlights", "summary"),
    ("abstract", "target", "reference", "references", "summaries"),
)
_TEXT_NAMES = frozenset(itertools.chain(*_ARTICLE_NAMES, *_SUMMARY_NAMES))
_OFTEN_LABELS = ("target", "reference", "references")  # also names for classes and codes
_WORD = re.compile(r"[\u3000-\u9fff]|[^\s\u3000-\u9fff]+")  # Chinese and Japanese have no spaces
ROWS_SAMPLED = 20  # to see whether the chosen columns hold text
_FEW_WORDS = 8


class ColumnError(Exception):
    """The columns cannot be chosen or read. The message names the flag that settles it."""


class Columns(NamedTuple):
    """A table's column names, and the indices of the columns that are read."""

    names: Sequence[str]
    id: int | None
    articles: list[int]
    summaries: list[int]

    def used(self) -> list[int]:
        """The indices of the id, the articles and the summaries."""
        return [n for n in (self.id, *self.articles, *self.summaries) if n is not None]


class Cells(NamedTuple):
    """One row of a table: a value for each of the columns' names."""

    columns: Columns
    values: Sequence[Any]
    default_id: str
    place: str

    def row(self) -> Row:
        """The row's id and texts."""
        columns = self.columns
        given_id = None if columns.id is None else self.values[columns.id]
        row_id = (_as_text(given_id) or "").strip() or self.default_id
        try:
            article = "\n".join(text for n in columns.articles for text in self.texts(n))
            references = []
            for number in columns.summaries:
                texts = self.texts(number)
                # A list of highlights is the lines of one summary; any other is of whole ones.
                is_lines = plain_name(columns.names[number]) == "highlights"
                references += ["\n".join(texts)] if is_lines else texts
        except ColumnError as error:
            return Row(row_id, place=self.place, problem=str(error))
        return Row(row_id, article, references, self.place)

    def texts(self, number: int) -> list[str]:
        """The text in a column, or each text of a list there, without the empty ones."""
        value = _as_python(self.values[number])
        texts = list(map(_as_text, value if isinstance(value, list | tuple) else [value]))
        if None in texts:
            kind = "UTF-8" if isinstance(value, bytes) else "text"
            raise ColumnError(f"{self.columns.names[number]!r} is not {kind}")
        return [text for text in texts if text]


def _as_python(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value  # NumPy's arrays and scalars


def _as_text(value: Any) -> str | None:
    """A value as text: "" for a missing one, and None for one that is neither text nor a number."""
    value = _as_python(value)
    if isinstance(value, str):
        return value
    if isinstance(value, bool | list | tuple | Mapping):
        return None
    # NaN and NaT differ from themselves, and a comparison with pandas.NA is not a bool.
    if value is None or (value != value) is not False:
        return ""
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return None
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def plain_name(name: str) -> str:
    """A column's name without regard to case, spaces and punctuation."""
    return re.sub(r"[\W_]+", " ", name).strip().casefold()


def is_text_column_name(name: str) -> bool:
    """Is this one of the usual names for a column of articles or of summaries?"""
    return name.strip().casefold() in _TEXT_NAMES


def _find_named(names: Sequence[str], wanted: str, flag: str) -> int:
    found = [n for n, name in enumerate(names) if name == wanted]
    found = found or [n for n, name in enumerate(names) if plain_name(name) == plain_name(wanted)]
    if len(found) != 1:
        problem = "more than one" if found else "no"
        raise ColumnError(f"{problem} column {wanted!r} among {_shown(names)}; see {flag}")
    return found[0]


def _find_usual(names: Sequence[str], groups: Sequence[Sequence[str]], kind: str) -> list[int]:
    plain = [plain_name(name) for name in names]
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
    id_column = next((n for n, name in enumerate(names) if plain_name(name) == "id"), None)
    given = options.article_columns if Wanted.ARTICLES in wanted else ()
    articles = [_find_named(names, name, "--article-column") for name in given]
    summaries = []
    if Wanted.SUMMARIES in wanted and options.summary_column:
        summaries = [_find_named(names, options.summary_column, "--summary-column")]

    def others(taken: list[int]) -> list[str]:
        return [f"({name}: taken)" if n in taken else name for n, name in enumerate(names)]

    if Wanted.ARTICLES in wanted and not articles:
        articles = _find_usual(others(summaries), _ARTICLE_NAMES, "article")
    if Wanted.SUMMARIES in wanted and not summaries:
        summaries = _find_usual(
            others(articles if options.article_columns else []), _SUMMARY_NAMES, "summary"
        )
    if options.id_column:
        id_column = _find_named(names, options.id_column, "--id-column")
    return Columns(names, id_column, articles, summaries)


def flattened(fields: Mapping[Any, Any], prefix: str = "", depth: int = 1) -> dict[str, Any]:
    """Gives nested fields names such as `story.text`."""
    if depth > limits.JSON_DEPTH:
        raise ColumnError(f"fields nested deeper than the limit of {limits.JSON_DEPTH}")
    flat: dict[str, Any] = {}
    for key, value in fields.items():
        if isinstance(value, Mapping):
            flat |= flattened(value, f"{prefix}{key}.", depth + 1)
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def cells_of_fields(
    fields: Mapping[str, Any], default_id: str, place: str, options: ReadOptions, wanted: Wanted
) -> Cells | Row:
    """The cells of a row that names its own fields, or a `Row` that says why there are none."""
    try:
        flat = flattened(fields)
        columns = find_columns(list(flat), options, wanted)
    except ColumnError as error:
        own_id = _as_text(fields.get(options.id_column or "id"))
        return Row(own_id or default_id, place=place, problem=str(error))
    return Cells(columns, list(flat.values()), default_id, place)


def to_rows(table: Iterable[Cells | Row], name: str, options: ReadOptions) -> Iterator[Row]:
    """Streams a table's rows, once its first ones show that the chosen columns hold text."""
    table = iter(table)
    first = list(itertools.islice(table, ROWS_SAMPLED))
    _check_choice([cells for cells in first if isinstance(cells, Cells)], name, options)
    for item in itertools.chain(first, table):
        yield item.row() if isinstance(item, Cells) else item


def _check_choice(sample: list[Cells], name: str, options: ReadOptions) -> None:
    """Refuses a column, chosen by its name alone, that holds labels while another holds text."""
    if not sample:
        return
    texts = defaultdict(list)
    for cells in sample:
        for number, column in enumerate(cells.columns.names):
            try:
                text = " ".join(cells.texts(number))[:2000].strip()
            except ColumnError:
                continue
            if text:
                texts[column].append(text)
    words = {
        column: statistics.median(len(_WORD.findall(text)) for text in values)
        for column, values in texts.items()
    }
    columns = sample[0].columns
    unused = [
        column for column in words if column not in (columns.names[n] for n in columns.used())
    ]
    for kind, chosen, is_given, most_words in (
        ("article", columns.articles, options.article_columns, _FEW_WORDS),
        ("summary", columns.summaries, options.summary_column, 1),
    ):
        column = columns.names[chosen[0]] if chosen else ""
        if is_given or not chosen or column not in words or words[column] > most_words:
            continue
        if kind == "summary" and plain_name(column) not in _OFTEN_LABELS:
            continue
        # Where only summaries are read, the column of articles is no rival.
        rivals = [c for c in unused if columns.articles or not is_text_column_name(c)]
        rival = max(rivals, key=words.__getitem__, default=None)
        has_sentences = 2 * sum(map(is_closed, texts[column])) > len(texts[column])
        if rival and not has_sentences and words[rival] >= max(3 * words[column], 5):
            raise InputError(
                f"{name}: the column {column!r} holds values such as {texts[column][0][:60]!r}, "
                f"and {rival!r} holds longer text; choose with --{kind}-column"
            )
