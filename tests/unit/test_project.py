import ast
import re
import runpy

from tests.support import ROOT

LAYERS = [
    "cbsum_tf.__main__",
    "cbsum_tf.cli",
    "cbsum_tf.studies",
    "cbsum_tf.benchmarking",
    "cbsum_tf.analysis",
    "cbsum_tf.serving",
    "cbsum_tf.training",
    "cbsum_tf.inference",
    "cbsum_tf.storage",
    "cbsum_tf.model",
    "cbsum_tf.metrics",
    "cbsum_tf.config",
    "data_pipeline",
]


def layer(module):
    if module == "cbsum_tf":  # the public names, which only the command may use
        return LAYERS.index("cbsum_tf.cli")
    return next(n for n, name in enumerate(LAYERS) if f"{module}.".startswith(f"{name}."))


def test_imports_go_one_way():
    for path in [*ROOT.glob("cbsum_tf/**/*.py"), *ROOT.glob("data_pipeline/**/*.py")]:
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            names = [node.module] if isinstance(node, ast.ImportFrom) else []
            names += [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            for name in names:
                if name.startswith(("cbsum_tf", "data_pipeline")):
                    assert layer(name) >= layer(module), f"{module} imports {name}"


def test_the_model_knows_ids_and_no_text():
    for path in ROOT.glob("cbsum_tf/model/**/*.py"):
        code = path.read_text(encoding="utf-8")
        assert not re.search(r"tf\.string|data_pipeline\.text|^import re", code, re.M), path


def test_the_reference_pages_are_current():
    for name, page in runpy.run_path(str(ROOT / "docs/make_reference.py"))["pages"]().items():
        assert (ROOT / "docs" / name).read_text(encoding="utf-8") == page


def test_the_manuals_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name}: {file}"
            heads = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8")) if anchor else [""]
            slugs = [re.sub(r"[^\w -]", "", head).lower().replace(" ", "-") for head in heads]
            assert anchor in slugs, f"{page.name}: {file}#{anchor}"
