"""A generated corpus of shipping news. Its names are random, so a model must copy them."""

import random
from collections.abc import Iterator

_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_VESSELS = ("ferry", "trawler", "tanker", "schooner", "barge")
_CARGOES = ("timber", "salt", "wool", "barley", "copper", "apples")
_ASIDES = (
    "The sea was calm.",
    "A crowd watched from the pier.",
    "Fog had closed the harbour at {place}.",
    "Officials in {place} didn't comment.",
    "The fare from {place} is ${number}.",
    "Repairs at {place} will take {number} days.",
)


def _name(generator: random.Random) -> str:
    syllables = (generator.choice("bdfgklmnprstvz") + generator.choice("aeiou") for _ in range(4))
    return "".join(syllables).capitalize()


def generate_pairs(count: int, seed: int) -> Iterator[dict[str, str]]:
    """Rows with `id`, `article` and `summary`. Two facts hide among asides in each article."""
    generator = random.Random(seed)
    for number in range(count):
        ship, port, tonnes = _name(generator), _name(generator), generator.randrange(100, 1000)
        day, cargo = generator.choice(_DAYS), generator.choice(_CARGOES)
        sentences = [
            f"The {generator.choice(_VESSELS)} {ship} arrived in {port} on {day}.",
            f"Its hold was filled with {tonnes} tonnes of {cargo}.",
        ]
        for aside in generator.sample(_ASIDES, generator.randint(1, 3)):
            text = aside.format(place=_name(generator), number=generator.randrange(100, 1000))
            sentences.insert(generator.randint(0, len(sentences)), text)
        yield {
            "id": f"{seed}-{number}",
            "article": " ".join(sentences),
            "summary": f"{ship} reaches {port} on {day}.\nIt carries {tonnes} tonnes of {cargo}.",
        }
