"""Times sumy's LexRank and TextRank beside the bundled model, on the same articles, in bulk.

sumy runs in an environment of its own, on one core, and writes three sentences. The script prints
each system's articles a second as JSON.
"""

import argparse
import itertools
import json
import subprocess
import sys
import time
import venv
from collections.abc import Callable
from pathlib import Path

REQUIREMENTS = ["sumy==0.13.0", "numpy"]
IN_SUMYS_ENVIRONMENT = "--in-sumys-environment"


def per_second(summarize: Callable[[list[str]], object], articles: list[str]) -> float:
    """Articles a second, after a warm-up."""
    summarize(articles[:32])
    start = time.perf_counter()
    summarize(articles)
    return len(articles) / (time.perf_counter() - start)


def time_sumy(articles: list[str]) -> dict[str, float]:
    """The rates of sumy's two summarisers, set up as its README shows."""
    from nltk.tokenize import NLTKWordTokenizer, PunktSentenceTokenizer
    from sumy.nlp.stemmers import Stemmer
    from sumy.nlp.tokenizers import Tokenizer
    from sumy.parsers.plaintext import PlaintextParser
    from sumy.summarizers.lex_rank import LexRankSummarizer
    from sumy.summarizers.text_rank import TextRankSummarizer
    from sumy.utils import get_stop_words

    class OfflineTokenizer(Tokenizer):
        """Uses an untrained Punkt splitter, since NLTK's trained one is a separate download."""

        SPECIAL_SENTENCE_TOKENIZERS = {"english": PunktSentenceTokenizer()}  # noqa: RUF012
        SPECIAL_WORD_TOKENIZERS = {"english": NLTKWordTokenizer()}  # noqa: RUF012

    def rate(kind: type) -> float:
        summarizer, tokenizer = kind(Stemmer("english")), OfflineTokenizer("english")
        summarizer.stop_words = get_stop_words("english")

        def summarize(texts: list[str]) -> object:
            return [summarizer(PlaintextParser(text, tokenizer).document, 3) for text in texts]

        return per_second(summarize, articles)

    return {"sumy LexRank": rate(LexRankSummarizer), "sumy TextRank": rate(TextRankSummarizer)}


def main() -> None:
    """Runs the script."""
    from cbsum_tf import Summarizer
    from cbsum_tf.config.speed_settings import apply_speed_settings
    from data_pipeline.readers import Wanted, read_rows

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("articles", help="a file of articles")
    parser.add_argument("--count", type=int, default=512, help="articles to use (default 512)")
    parser.add_argument("--environment", type=Path, default=Path("build/sumy"))
    flags = parser.parse_args()
    rows = itertools.islice(read_rows(flags.articles, None, Wanted.ARTICLES), flags.count)
    articles = [row.article for row in rows]

    python = flags.environment / "bin/python"
    if not python.exists():
        venv.create(flags.environment, with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", *REQUIREMENTS], check=True)
    command = [python, "-I", __file__, IN_SUMYS_ENVIRONMENT]
    rates = json.loads(subprocess.check_output(command, input=json.dumps(articles), text=True))
    apply_speed_settings()
    rates["cbsum"] = per_second(Summarizer.load().summarize, articles)
    print(json.dumps(rates, indent=2))


if __name__ == "__main__":
    if sys.argv[1:] == [IN_SUMYS_ENVIRONMENT]:
        print(json.dumps(time_sumy(json.load(sys.stdin))))
    else:
        main()
