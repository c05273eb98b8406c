"""The keywords in the `.question` files of Hermann et al. (2015)."""

from collections import defaultdict
from collections.abc import Container

from data_pipeline import InputError
from data_pipeline.readers import Paths, find_files
from data_pipeline.readers.decoding import read_text
from data_pipeline.readers.side_files import story_id
from data_pipeline.readers.sources import open_sources


def read_keywords(questions: Paths, ids: Container[str]) -> dict[str, set[str]]:
    """For each of these stories that has questions, the distinct answers in their surface form."""
    keywords = defaultdict(set)
    for file in find_files(questions):
        for source in open_sources(file):
            if source.path.suffix != ".question":
                continue
            parts = read_text(source, None).strip().split("\n\n")
            entities = dict(line.partition(":")[::2] for line in parts[-1].splitlines())
            if len(parts) != 5 or parts[3].strip() not in entities:
                raise InputError(
                    f"{source.name}: expected a URL, a context, a query, an answer and the "
                    "entities that include it, with an empty line between them"
                )
            story = story_id(parts[0].strip())
            if story in ids:
                keywords[story].add(entities[parts[3].strip()])
    return dict(keywords)
