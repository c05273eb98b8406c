"""Every setting: its name, type, default, range and meaning."""

import dataclasses
from typing import Any

from official.modeling import hyperparams

PHASES = ("xe", "coverage", "rl")


def _key(default: Any, doc: str, **limits: Any) -> Any:
    """A setting. `limits` are `least`, `most`, `above`, `below` and `choices`."""
    return dataclasses.field(default=default, metadata={"doc": doc, **limits})


@dataclasses.dataclass
class ModelConfig(hyperparams.Config):
    """The network. These stay fixed through a run."""

    vocabulary_size: int = _key(50_000, "Most ids, with the four special tokens.", least=5)
    min_count: int = _key(1, "Rarer words stay out of the vocabulary.", least=1)
    min_articles: int = _key(
        1,
        "Words that fewer different articles have stay out. Above 1, so do addresses and long "
        "numbers, so that an export gives away nothing of a single document.",
        least=1,
    )
    embedding_size: int = _key(128, "Width of the shared word embeddings.", least=1)
    hidden_size: int = _key(256, "Width of each LSTM.", least=1)
    attention_size: int = _key(512, "Width of the attention's hidden layer.", least=1)
    layers: int = _key(1, "LSTM layers in the encoder and in each decoder.", least=1, most=8)
    tie_embeddings: bool = _key(False, "Project to the vocabulary with the embeddings.")
    max_source_length: int = _key(400, "Tokens read of an article.", least=1, most=100_000)
    max_target_length: int = _key(100, "Tokens trained on of a summary.", least=1, most=10_000)
    auxiliary_decoder: str = _key(
        "closed_book", "The second head: `closed_book`, `pointer`, or a registered name."
    )


@dataclasses.dataclass
class LossConfig(hyperparams.Config):
    """The weights of the losses, and the paths that their gradients take."""

    closed_book_weight: float = _key(
        2 / 3, "γ, the second head's share of Equation 2. At 0 none is built.", least=0, below=1
    )
    coverage_weight: float = _key(
        1.0, "Weight of the coverage loss beside the pointer's, in Equation 5.", least=0
    )
    selection_weight: float = _key(
        0.0, "Weight of the selection head's loss. At 0 no head is built.", least=0
    )
    rl_weight: float = _key(0.9984, "λ, the share of Equation 3 in the RL loss.", least=0, most=1)
    rl_normalization: str = _key(
        "sample",
        "Whose length divides a sample's log-probability. `sample` is Equation 3 as printed, which "
        "also rewards length; `reference` rewards only the score.",
        choices=("sample", "reference"),
    )
    reward: str = _key(
        "rouge_l",
        "`rouge_l` is the LCS of the whole texts, in the graph; `rouge_lsum` is the "
        "summary-level score that `evaluate` reports, in Python; `rouge_mean` is the mean of that, "
        "ROUGE-1 and ROUGE-2.",
        choices=("rouge_l", "rouge_lsum", "rouge_mean"),
    )
    cut_encoder_gradient: bool = _key(False, "Cut ①: the second head does not train the encoder.")
    cut_embedding_gradient: bool = _key(
        False, "Cut ②: the second head's own use of the embeddings does not train them."
    )


@dataclasses.dataclass
class TrainConfig(hyperparams.Config):
    """What all phases share."""

    phases: tuple[str, ...] = _key(PHASES, "The phases to run, in this order.", choices=PHASES)
    seed: int = _key(0, "Fixes weights, data order, dropout and samples.", least=0, below=2**31)
    batch_size: int = _key(16, "Pairs in a step, over all replicas.", least=1)
    clip_norm: float = _key(2.0, "Limit on the norm of the whole gradient.", above=0)
    dropout: float = _key(0.0, "Dropout on the encoder's inputs and outputs.", least=0, below=1)
    decoder_stride: int = _key(
        1,
        "The decoders train on every n-th pair of a batch, and the selection head on all. The "
        "decoders cost most of a step.",
        least=1,
    )
    word_vectors: str | None = _key(
        None, "A GloVe or word2vec text file whose vectors a new run's embeddings start from."
    )
    fixed_encoder: bool = _key(False, "Leave the encoder's weights as they start.")
    encoder_from: str | None = _key(None, "A MODEL whose encoder a new run starts with.")
    validation_pairs: int = _key(2000, "Most pairs behind the validation loss.", least=1)
    validation_articles: int = _key(200, "Most articles behind validation ROUGE.", least=1)
    log_every: int = _key(100, "Steps between logged means.", least=1)
    checkpoint_every: int = _key(500, "Steps between checkpoints.", least=1)
    keep_checkpoints: int = _key(3, "Recent checkpoints kept, besides each phase's best.", least=2)
    max_skipped_steps: int = _key(20, "So many non-finite steps in a row stop the run.", least=1)
    precision: str | None = _key(
        None,
        "A mixed policy runs the large matrix products of training in 16 bits. Default: Keras's "
        "global policy, which is `float32` unless a program sets it.",
        choices=("float32", "mixed_bfloat16", "mixed_float16"),
    )
    tuned_kernels: bool = _key(True, "Train with the XLA-compiled loops, or with the plain ones.")


@dataclasses.dataclass
class PhaseConfig(hyperparams.Config):
    """One phase. It ends at the first of its limits that it meets."""

    optimizer: str = _key(
        "adagrad", "Adagrad's accumulators start at 0.1.", choices=("adagrad", "adam", "adamw")
    )
    learning_rate: float = _key(0.15, "Never rescaled for the number of replicas.", above=0)
    warmup_steps: int = _key(0, "The rate rises linearly over so many first steps.", least=0)
    decay: str = _key(
        "none",
        "`linear` and `cosine` take the rate to zero over the budget.",
        choices=("none", "linear", "cosine"),
    )
    weight_decay: float | None = _key(
        None, "For `adamw`, on all weights but the biases. Default: 0.01.", least=0
    )
    steps: int | None = _key(None, "Step budget.", least=1)
    epochs: float | None = _key(None, "Budget of passes over the training pairs.", above=0)
    minutes: float | None = _key(None, "Time budget, validation included.", above=0)
    patience: int | None = _key(None, "End after so many validations without a new best.", least=1)
    monitor: str = _key(
        "loss",
        "What picks the best checkpoint: validation loss, or the mean of ROUGE-1, 2 and L.",
        choices=("loss", "rouge"),
    )
    validate_every: int = _key(1000, "Steps between validations.", least=1)


@dataclasses.dataclass
class DecodeConfig(hyperparams.Config):
    """The search. Lengths count tokens, without the stop token."""

    beam_size: int = _key(4, "1 is greedy search.", least=1, most=32)
    min_length: int | None = _key(
        None, "Default: the training summaries' 5th percentile.", least=0, most=10_000
    )
    max_length: int | None = _key(
        None, "Default: 1.5 times their 95th percentile.", least=1, most=10_000
    )
    length_penalty: float = _key(
        1.0,
        "Summaries rank by log-probability over length to this power: 1 is the mean, and more "
        "favours longer ones.",
        least=0,
        most=10,
    )
    no_repeat_ngram: int = _key(0, "No n-gram of this size repeats; 0 is off.", least=0, most=16)
    ban_unknown: bool = _key(False, "Never write `[UNK]`.")
    no_splices: bool = _key(
        False,
        "The faithful style: whole sentences of the article, in its order. Off, the decoder writes "
        "freely.",
    )
    lead: bool = _key(False, "A faithful summary opens with the sentence that states the news.")
    check_language: bool = _key(
        False, "A model trained on English gives other languages the status `not English`."
    )
    long_article_length: int | None = _key(
        None,
        "In the faithful style, an article of more tokens than this raises both length limits, "
        "with the square root of its length.",
        least=1,
    )
    short_article_share: float | None = _key(
        None,
        "An article that is read whole lowers `min_length` to at most this share of its length.",
        least=0,
        most=1,
    )
    short_article_max_share: float | None = _key(
        None,
        "And it lowers `max_length` to this share, though it leaves room for a sentence: 40 "
        "tokens, or all of a shorter article.",
        above=0,
        most=1,
    )
    skip_dateline: bool = _key(
        False,
        "In the free style, do not read a byline, date stamp or `LONDON (CNN) --` that opens an "
        "article.",
    )
    whole_sentences: bool = _key(
        False,
        "In the free style, drop a repeated sentence, and a last one that `max_length` cuts off.",
    )
    pair_marks: bool = _key(
        False,
        "In the free style, drop a quotation mark or bracket that has no partner in its sentence.",
    )


def _section(kind: type, **defaults: Any) -> Any:
    return dataclasses.field(default_factory=lambda: kind(**defaults))


@dataclasses.dataclass
class Config(hyperparams.Config):
    """All settings. Make one with `load_config`, which checks every value."""

    model: ModelConfig = _section(ModelConfig)
    loss: LossConfig = _section(LossConfig)
    train: TrainConfig = _section(TrainConfig)
    xe: PhaseConfig = _section(PhaseConfig, steps=240_000, validate_every=2000)
    coverage: PhaseConfig = _section(PhaseConfig, steps=3000, validate_every=500)
    rl: PhaseConfig = _section(
        PhaseConfig, optimizer="adam", learning_rate=1e-6, patience=10, monitor="rouge"
    )
    decode: DecodeConfig = _section(DecodeConfig)

    def phase(self, name: str) -> PhaseConfig:
        """The settings of the phase `xe`, `coverage` or `rl`."""
        return getattr(self, name)
