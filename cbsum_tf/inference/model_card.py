"""The page in an export that says what the model is. It quotes no training text."""

from typing import Any

from cbsum_tf.config.loading import to_yaml
from cbsum_tf.inference import row_options
from cbsum_tf.metrics.markdown_table import markdown_table
from cbsum_tf.storage.stored_model import StoredModel

FILE_NAME = "model-card.md"


def as_markdown(stored: StoredModel) -> str:
    """The card of a model."""
    trained, config = stored.trained, stored.config
    steps = ", ".join(f"{step:,}" for step in trained["steps"])
    origin = "the mean of steps" if len(trained["steps"]) > 1 else "those of step"
    sections = [
        "# Model card",
        f"A pointer-generator summariser, exported by cbsum. Its weights are {origin} {steps}, in "
        f"the phase `{trained['phase']}`.",
        trained.get("notes", "").strip(),
        *_data(trained.get("data")),
        *_scores(trained.get("best"), config.train.validation_articles),
        "## Limits",
        f"- It reads only the first {config.model.max_source_length} tokens of an article.\n"
        "- It mostly copies, and may join parts of sentences wrongly, and so state what is false.\n"
        "- It knows only the language and the kind of text that it was trained on.\n"
        f"- The export holds a vocabulary of {len(stored.vocabulary.entries):,} words of the "
        "training text, which may include names.",
        markdown_table(
            ["Option of a request", "Default", "Least", "Most"],
            [
                [f"`{name}`", getattr(config.decode, name), *bounds]
                for name, bounds in row_options.limits(config.decode).items()
            ],
        ),
        "## Config",
        f"```yaml\n{to_yaml(config)}```",
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def _data(splits: dict[str, dict[str, Any]] | None) -> list[str]:
    if not splits:
        return []
    rows = [
        [name, f"{split['count']:,}", split["article_tokens"], split["summary_tokens"]]
        for name, split in splits.items()
    ]
    return [
        "## Data",
        markdown_table(["Split", "Pairs", "Mean article tokens", "Mean summary tokens"], rows),
    ]


def _scores(best: dict[str, dict[str, float]] | None, articles: int) -> list[str]:
    if not best:
        return []
    rows = [
        [f"`{phase}`", f"{int(scores['step']):,}"]
        + [f"{scores[name]:.2f}" for name in ("loss", "rouge1", "rouge2", "rougeL")]
        for phase, scores in best.items()
    ]
    return [
        "## Validation during training",
        f"Each phase's best checkpoint, with the run's own decoding settings, on at most "
        f"{articles} articles. `cbsum evaluate` scores the export itself.",
        markdown_table(["Phase", "Step", "Loss", "ROUGE-1", "ROUGE-2", "ROUGE-L"], rows),
    ]
