import json
import shutil
import subprocess
import sys
import sysconfig
import venv

from tests.support import ROOT


def test_the_demo_runs_from_an_installed_wheel(tmp_path):
    """The wheel goes into an environment of its own, which borrows only the dependencies."""
    source, home = tmp_path / "source", tmp_path / "environment"
    source.mkdir()
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    for name in ("cbsum_tf", "data_pipeline", "configs", "saved_models/bundled"):
        shutil.copytree(ROOT / name, source / name)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, source], check=True)
    shutil.rmtree(source)

    venv.create(home, with_pip=True)
    (wheel,) = tmp_path.glob("cbsum-*.whl")
    subprocess.run([home / "bin/pip", "install", "--quiet", "--no-deps", wheel], check=True)
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    for folder, pattern, parent in (
        ("cbsum_tf", "*.[ph][yt]*", ""),
        ("data_pipeline", "*.py", ""),
        ("configs", "*.yaml", "cbsum_tf"),
        ("saved_models/bundled", "*.*", "cbsum_tf"),
    ):
        for path in (ROOT / folder).rglob(pattern):
            if path.suffix != ".pyc":
                assert (packages / parent / path.relative_to(ROOT)).exists(), path

    result = subprocess.run(
        [home / "bin/cbsum", "demo", "--json"], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)
    assert report["rouge2"] > 95
    assert report["sample_summary"] in (ROOT / "README.md").read_text(encoding="utf-8")
    assert (tmp_path / "cbsum-demo/export/1/saved_model.pb").is_file()
