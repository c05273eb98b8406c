"""SQuAD's sentences, with each token tagged as inside an answer or not."""

import json
import re
from typing import NamedTuple

from data_pipeline import InputError
from data_pipeline.readers import Paths, find_files, limits
from data_pipeline.readers.decoding import read_text
from data_pipeline.readers.sources import open_sources
from data_pipeline.text.sentences import split_sentences

TOKEN = re.compile(r"\w+|[^\w\s]")
_LONGEST_MARKUP = 100


class Tagged(NamedTuple):
    """A sentence's tokens, and whether each is part of an answer."""

    tokens: list[str]
    in_answer: list[bool]


def read_squad(paths: Paths) -> list[list[Tagged]]:
    """The sentences of each Wikipedia article in files of the SQuAD v1.1 form."""
    articles = []
    for file in find_files(paths):
        for source in open_sources(file):
            text = read_text(source, None, limits.WHOLE_FILE_SIZE)
            try:
                for article in json.loads(text)["data"]:
                    articles.append([s for p in article["paragraphs"] for s in _tag(p)])
            except (json.JSONDecodeError, KeyError, TypeError) as error:
                raise InputError(
                    f"{source.name}: is not a SQuAD file ({type(error).__name__}: {error})"
                ) from error
    return articles


def _tag(paragraph: dict) -> list[Tagged]:
    answered = {
        answer["answer_start"] + offset
        for question in paragraph["qas"]
        for answer in question["answers"]
        for offset in range(len(answer["text"]))
    }
    context, position, tagged = paragraph["context"], 0, []
    for tokens in filter(None, map(TOKEN.findall, split_sentences(context))):
        tags = []
        for token in tokens:
            # The splitter removes markup, so a token may lie further on, or be spelt otherwise.
            start = context.find(token, position, position + len(token) + _LONGEST_MARKUP)
            position = position if start < 0 else start + len(token)
            tags.append(start in answered)
        tagged.append(Tagged(tokens, tags))
    return tagged
