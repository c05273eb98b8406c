"""Train a model through all its phases, or resume one."""

import argparse
from typing import Any

import cbsum_tf
from cbsum_tf.cli import flags as shared
from cbsum_tf.cli.reports import rouge_line
from cbsum_tf.training.plugins import import_plugin


def _indices(text: str) -> list[int]:
    try:
        return [int(index) for index in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected numbers such as 0,1, not {text!r}") from None


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Declares the verb's flags."""
    parser.add_argument(
        "--config",
        metavar="NAME_OR_FILE",
        nargs="+",
        action="extend",
        default=[],
        help="paper, small, tiny, ablations/NAME or a YAML file; later ones override earlier ones "
        "(default: small, or with --init fine-tune)",
    )
    parser.add_argument("--data", metavar="DATA", required=True, help="a prepared folder")
    parser.add_argument("--output", metavar="RUN", required=True, help="the run's folder")
    shared.add_overrides(parser, "KEY")
    parser.add_argument("--phases", metavar="xe,coverage,rl", help="the phases to run")
    parser.add_argument("--steps", metavar="N", type=int, help="end each phase after N steps")
    parser.add_argument("--init", metavar="MODEL", help=f"fine-tune {shared.MODEL_HELP}")
    parser.add_argument(
        "--extend-vocabulary",
        metavar="N",
        type=int,
        default=0,
        help="with --init, add up to N of the data's words (default: keep the vocabulary)",
    )
    shared.add_imports(parser)
    parser.add_argument(
        "--strategy",
        metavar="NAME",
        default="mirrored",
        help="mirrored (the default), or multi_worker_mirrored with TF_CONFIG",
    )
    parser.add_argument(
        "--gpus", metavar="0,1", type=_indices, help="default: all that are visible"
    )
    parser.add_argument(
        "--cpu-replicas", metavar="N", type=int, help="split the CPU into N devices"
    )
    shared.add_json(parser)


def run(flags: argparse.Namespace) -> None:
    """Runs the verb."""
    for name in flags.imports:
        import_plugin(name)
    report = cbsum_tf.train(
        flags.config,
        flags.data,
        flags.output,
        overrides=flags.overrides,
        phases=flags.phases,
        steps=flags.steps,
        init=flags.init,
        extend_vocabulary=flags.extend_vocabulary,
        strategy=flags.strategy,
        gpus=flags.gpus,
        cpu_replicas=flags.cpu_replicas,
        compare_styles=True,
        progress=True,
    )
    shared.print_report(flags, report, _as_text)


def _as_text(report: dict[str, Any]) -> str:
    lines = [f"Trained {report['steps']:,} steps; {report['skipped_steps']:,} were skipped."]
    for phase, best in report["best"].items():
        lines.append(
            f"Best of {phase}: step {best['step']:,}, validation loss {best['exported_loss']:.3f}, "
            + rouge_line(best)
        )
        if best.get("phase_step") == 0:
            lines.append(f"The phase {phase} did not help, so its starting weights are kept.")
    for style, scores in report["styles"].items():
        switch = f"--set decode.no_splices={str(style == 'faithful').lower()}"
        usage = "this model's default" if style == report["style"] else f"with {switch}"
        lines.append(f"Validation in the {style} style: {rouge_line(scores)} ({usage})")
    return "\n".join(lines)
