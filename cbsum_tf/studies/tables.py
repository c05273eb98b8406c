"""The tables that a study can write: their rows, protocols and published figures."""

from typing import NamedTuple


class Column(NamedTuple):
    """One figure of a row."""

    head: str
    measure: str  # what is run to get it; see `jobs.Grid`
    metric: str
    digits: int = 2


class Row(NamedTuple):
    """A system of the study, under the paper's name for it."""

    label: str
    system: str
    paper: tuple[float, ...] = ()
    against: str | None = None  # the system that it is tested against


class Table(NamedTuple):
    """A table. The paper's figures are those of the first columns."""

    title: str
    columns: tuple[Column, ...]
    rows: tuple[Row, ...]
    baseline: str = "pg"  # what rows that a study adds are tested against


def _rouge(articles: str) -> tuple[Column, ...]:
    return tuple(Column(f"ROUGE-{n}", articles, f"rouge{n}") for n in "12L")


def _with_meteor(articles: str) -> tuple[Column, ...]:
    return (*_rouge(articles), Column("METEOR", articles, "meteor"))


def _main_rows(phase: str, *figures: tuple[float, ...]) -> tuple[Row, ...]:
    pg, cbdec = f"pg{phase}", f"cbdec{phase}"
    return (
        Row("pg (See et al.)", f"see{phase}", figures[0], pg),
        Row("pg (baseline)", pg, figures[1]),
        Row("pg + cbdec", cbdec, figures[2], pg),
        Row("RL + pg", f"{pg}-rl", figures[3], pg),
        Row("RL + pg + cbdec", f"{cbdec}-rl", figures[4], f"{pg}-rl"),
    )


GAMMA_LABEL = "γ = "
_GAMMAS = {
    "0": "pg",
    "1/2": "gamma-1-2",
    "2/3": "cbdec",
    "5/6": "gamma-5-6",
    "10/11": "gamma-10-11",
}


def _gamma_rows(*figures: tuple[float, ...]) -> tuple[Row, ...]:
    return tuple(
        Row(GAMMA_LABEL + gamma, system, paper, None if system == "pg" else "pg")
        for (gamma, system), paper in zip(_GAMMAS.items(), figures, strict=True)
    )


_BASELINE = Row("pg (baseline)", "pg", (37.73, 16.52, 34.49))  # on validation

TABLES = {
    "1": Table(
        "Table 1: test, without coverage",
        _with_meteor("test"),
        _main_rows(
            "",
            (36.44, 15.66, 33.42, 16.65),
            (36.70, 15.71, 33.74, 16.94),
            (38.21, 16.45, 34.70, 18.37),
            (37.02, 15.79, 34.00, 17.55),
            (38.58, 16.57, 35.03, 18.86),
        ),
    ),
    "2": Table(
        "Table 2: test, with coverage",
        _with_meteor("test"),
        _main_rows(
            "-coverage",
            (39.53, 17.28, 36.38, 18.72),
            (39.22, 17.02, 35.95, 18.70),
            (40.05, 17.66, 36.73, 19.48),
            (39.59, 17.18, 36.16, 19.70),
            (40.66, 17.87, 37.06, 20.51),
        ),
        "pg-coverage",
    ),
    "3": Table(
        "Table 3: DUC-2002, with coverage",
        _with_meteor("duc"),
        _main_rows(
            "-coverage",
            (37.22, 15.78, 33.90, 13.69),
            (37.15, 15.68, 33.92, 13.65),
            (37.59, 16.84, 34.43, 13.82),
            (39.92, 16.71, 36.13, 15.12),
            (41.48, 18.69, 37.71, 15.88),
        ),
        "pg-coverage",
    ),
    "5": Table(
        "Table 5: memory similarity, on validation",
        (
            Column("Similarity", "memory", "similarity", 3),
            Column("Margin over another summary", "memory", "margin", 3),
        ),
        _gamma_rows((0.817,), (0.869,), (0.889,), (0.872,), (0.860,)),
    ),
    "6": Table(
        "Table 6: fixed encoders and cut gradients, on validation",
        _rouge("validation"),
        (
            Row("pg's encoder, fixed", "fixed-pg", (37.59, 16.27, 34.33)),
            Row("pg + cbdec's encoder, fixed", "fixed-cbdec", (38.44, 16.85, 35.17), "fixed-pg"),
            _BASELINE,
            Row("stop ① (encoder)", "cut-encoder", (37.72, 16.58, 34.54), "pg"),
            Row("stop ② (embeddings)", "cut-embedding", (38.35, 16.79, 35.13), "pg"),
        ),
    ),
    "7": Table(
        "Table 7: capacity, on validation",
        _rouge("validation"),
        (
            _BASELINE,
            Row("pg + ptrdec", "second-pointer", (37.66, 16.50, 34.47), "pg"),
            Row("pg-2layer", "two-layers", (37.92, 16.48, 34.62), "pg"),
            Row("pg-big", "pg-big", (38.03, 16.71, 34.84), "pg"),
            Row("pg + cbdec", "cbdec", (38.87, 16.93, 35.38), "pg"),
        ),
    ),
    "8": Table(
        "Table 8: the closed-book decoder's weight, on validation",
        _rouge("validation"),
        _gamma_rows(
            _BASELINE.paper,
            (38.09, 16.71, 34.89),
            (38.87, 16.93, 35.38),
            (38.21, 16.69, 34.81),
            (37.99, 16.39, 34.70),
        ),
    ),
    "9": Table(
        "Table 9: saliency in per cent, on test with coverage",
        (Column("Cloze", "cloze", "saliency"), Column("Classifier", "classifier", "saliency")),
        _main_rows(
            "-coverage", (60.4, 27.95), (59.6, 28.95), (62.1, 29.97), (62.5, 30.17), (66.2, 31.40)
        ),
        "pg-coverage",
    ),
    "10": Table(
        "Table 10: repetition in per cent, on test without coverage",
        tuple(
            Column(unit.capitalize(), "text", f"repeated {unit}")
            for unit in ("3-grams", "4-grams", "5-grams", "sentences")
        ),
        (
            Row("pg (baseline)", "pg", (13.20, 12.32, 11.60, 8.39)),
            Row("pg + cbdec", "cbdec", (9.66, 9.02, 8.55, 6.72), "pg"),
        ),
    ),
    "6.3": Table(
        "Section 6.3: length, and novel n-grams in per cent, on test with coverage",
        (
            Column("Tokens", "text", "tokens"),
            *(Column(f"{n}-grams", "text", f"novel {n}-grams") for n in (2, 3, 4)),
        ),
        (
            Row("pg (baseline)", "pg-coverage", (65.88, 1.6, 4.4, 7.1)),
            Row("pg + cbdec", "cbdec-coverage", (66.42, 1.8, 4.8, 7.6), "pg-coverage"),
        ),
        "pg-coverage",
    ),
}

_TWO_SYSTEMS = (Row("pg (baseline)", "pg"), Row("pg + cbdec", "cbdec", (), "pg"))

# These are not in the paper. A study has them only if its `tables` names them.
EXTRA_TABLES = {
    "loss": Table(
        "The pointer decoder's loss, on the run's validation pairs",
        (Column("Pointer loss", "loss", "pointer_loss", 4),),
        _TWO_SYSTEMS,
    ),
    "blocked": Table(
        "Test, without coverage and with trigram blocking", _rouge("blocked"), _TWO_SYSTEMS
    ),
}
