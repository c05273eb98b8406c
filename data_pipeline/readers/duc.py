"""DUC-2002: documents in SGML, and their abstracts in `perdocs` files."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator

from data_pipeline.readers.decoding import read_text
from data_pipeline.readers.rows import ReadOptions, Row
from data_pipeline.readers.sources import Source

_SET = re.compile(r"(d\d{3})[a-z]*")
_BODY = re.compile(r"<(LEADPARA|LP|TEXT)>(.*?)</\1>", re.DOTALL)
_TAG = re.compile(r"</?[A-Za-z][\w.]*(?:\s[^<>]*)?>")
_ENTITY = re.compile(r"&#?\w+;")  # a bare ampersand is text
_ABSTRACT = re.compile(r"<SUM\b([^>]*)>(.*?)</SUM>", re.DOTALL)
_ATTRIBUTE = re.compile(r'(\w+)\s*=\s*"\s*([^"]*?)\s*"')


def is_duc(source: Source) -> bool:
    """Is this a file in a folder of one of the corpus's sets, such as `docs/d061j`?"""
    folders = source.path.parts[-3:-1]
    return (
        len(folders) == 2
        and folders[0] in ("docs", "docs.with.sentence.breaks", "summaries")
        and bool(_SET.fullmatch(folders[1]))
    )


def _plain(sgml: str) -> str:
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), _TAG.sub(" ", sgml))
    return " ".join(text.split())


def _article(sgml: str) -> str:
    blocks = []
    for tag, block in _BODY.findall(sgml):
        text = _plain(block).split("[Text]", 1)[-1].strip()  # FBIS: the header ends here
        if "<LEADPARA>" in sgml:  # the San Jose Mercury News ends each paragraph with ";"
            text = re.sub(r"""(?<=[.!?"')]) ?;(?= |$)| ?;$""", "", text)
        blocks.append((tag == "TEXT", text))
    return "\n".join(text for _, text in sorted(blocks, key=lambda block: block[0]) if text)


class DucCorpus:
    """Takes the corpus's files in any order, and gives the rows at the end.

    A document may stand in several sets, so an id names both: `d061/AP880911-0016`.
    """

    def __init__(self, options: ReadOptions) -> None:
        self._encoding = options.encoding
        self._documents: dict[str, Row] = {}
        self._abstracts: defaultdict[str, dict[str, str]] = defaultdict(dict)

    def add(self, source: Source) -> None:
        """Reads one file. Those with multi-document summaries are of no use here."""
        kind, folder, name = source.path.parts[-3:]
        if kind == "summaries":
            text = read_text(source, self._encoding) if name == "perdocs" else ""
            for attributes, abstract in _ABSTRACT.findall(text):
                document = dict(_ATTRIBUTE.findall(attributes)).get("DOCREF", "")
                self._abstracts[f"{folder[:4]}/{document}"][source.name] = _plain(abstract)
            return
        key = f"{folder[:4]}/{name.removesuffix('.S')}"
        if kind == "docs" or key not in self._documents:
            article = _article(read_text(source, self._encoding))
            self._documents[key] = Row(key, article, (), source.name, file=source.file.path)

    def finish(self) -> Iterator[Row]:
        """Each document with its abstracts, and then the abstracts that have no document."""
        for key, row in sorted(self._documents.items()):
            abstracts = self._abstracts.pop(key, {})
            yield row._replace(references=[abstracts[name] for name in sorted(abstracts)])
        for key, abstracts in sorted(self._abstracts.items()):
            yield Row(
                key, place=f"{min(abstracts)}, {key}", problem="no document for this abstract"
            )
