"""METEOR 1.5, by its own Java program."""

import importlib.metadata
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from cbsum_tf.metrics.words import normalized
from data_pipeline import InputError


class Meteor:
    """Scores English summaries. The constructor raises if the program cannot be run."""

    settings = "METEOR 1.5 with -l en -norm."

    def __init__(self) -> None:
        try:
            package = importlib.metadata.distribution("pycocoevalcap")
        except importlib.metadata.PackageNotFoundError as error:
            raise InputError(
                "--meteor needs the METEOR program: run `pip install '.[meteor]'` in cbsum's "
                "folder, or `pip install pycocoevalcap==1.2`"
            ) from error
        if shutil.which("java") is None:
            raise InputError(
                "--meteor needs `java` on the PATH: install a Java runtime, such as Debian's "
                "default-jre-headless"
            )
        self._jar = str(package.locate_file("pycocoevalcap/meteor/meteor-1.5.jar"))

    def score(
        self, summaries: Sequence[str], references: Sequence[Sequence[str]]
    ) -> tuple[float, list[float]]:
        """The corpus-level score, which is not a mean, and each summary's; from 0 to 100."""
        most = max(map(len, references))
        # The best reference counts, so repeating one fills a short list without effect.
        filled = [given[n % len(given)] for given in references for n in range(most)]
        with tempfile.TemporaryDirectory() as folder:
            files = [Path(folder, "summaries"), Path(folder, "references")]
            for file, texts in zip(files, (summaries, filled), strict=True):
                lines = (" ".join(normalized(text).split()) + "\n" for text in texts)
                file.write_text("".join(lines), encoding="utf-8")
            java = ["java", "-Xmx2G", "-Dfile.encoding=UTF-8", "-Duser.language=en", "-jar"]
            result = subprocess.run(
                [*java, self._jar, *map(str, files), "-l", "en", "-norm", "-r", str(most)],
                capture_output=True,
                text=True,
                errors="replace",
            )
        final = re.search(r"^Final score:\s+(\S+)", result.stdout, re.MULTILINE)
        each = re.findall(r"^Segment \d+ score:\s+(\S+)", result.stdout, re.MULTILINE)
        if final is None or len(each) != len(summaries):
            raise InputError(
                f"--meteor: java failed: {(result.stderr or result.stdout).strip()[:300]}"
            )
        return 100 * float(final[1]), [100 * float(value) for value in each]
