"""Writes the same model-written pairs in each format that users bring."""

import bz2
import csv
import gzip
import io
import json
import lzma
import struct
import tarfile
import zipfile

import openpyxl
import pyarrow
import pyarrow.parquet
import tensorflow as tf

PAIRS = [
    {
        "id": "a1",
        "article": '"Café Nord" opened on Monday; it seats 40, at £5 a head.\nIt didn\'t sell out.',
        "highlights": "Café Nord opens.\nIt seats 40.",
    },
    {
        "id": "b2",
        "article": "The ferry left at 9:30, and it was late.",
        "highlights": "Ferry is late.",
    },
    {"id": "c3", "article": "Rain fell on the harbour all day.", "highlights": "It rained."},
]
TABLE = [list(PAIRS[0]), *(list(pair.values()) for pair in PAIRS)]


def as_csv(table=TABLE, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(table)
    return text.getvalue()


def as_json_lines(pairs=PAIRS):
    return "".join(json.dumps(pair, ensure_ascii=False) + "\n" for pair in pairs)


def as_workbook(table=TABLE, **more_sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for title, rows in {"Sheet": table, **more_sheets}.items():
        sheet = book.active if title == "Sheet" else book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.create_sheet("Notes").append(["not", "data"])
    book.save(content)
    return content.getvalue()


def as_parquet():
    content = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(PAIRS), content)
    return content.getvalue()


def marked(text, tag):
    return " ".join(f"<{tag}> {line} </{tag}>" for line in text.splitlines())


def example(fields):
    message = tf.train.Example()
    for name, text in fields.items():
        message.features.feature[name].bytes_list.value.append(text.encode())
    return message.SerializeToString(deterministic=True)


def as_bin():
    records = (
        example({"article": p["article"], "abstract": marked(p["highlights"], "s")}) for p in PAIRS
    )
    return b"".join(struct.pack("<q", len(record)) + record for record in records)


def as_tfrecord(folder):
    with tf.io.TFRecordWriter(str(folder / "records")) as writer:
        for pair in PAIRS:
            writer.write(example(pair))
    return (folder / "records").read_bytes()


def as_stories(folder="stories"):
    return {
        f"{folder}/{p['id']}.story": p["article"].replace("\n", "\n\n")
        + "".join(f"\n\n@highlight\n\n{line}" for line in p["highlights"].splitlines())
        for p in PAIRS
    }


def as_parallel(articles="train.source", summaries="train.target"):
    return {
        name: "".join(marked(pair[column], "t") + "\n" for pair in PAIRS)
        for name, column in ((articles, "article"), (summaries, "highlights"))
    }


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def as_zip(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def as_tar(files, mode="w:gz"):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode=mode) as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(as_bytes(data))
            archive.addfile(entry, io.BytesIO(as_bytes(data)))
    return content.getvalue()


def write_files(folder, files):
    """Returns the top-level files and folders, in order."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(as_bytes(content))
    return [folder / top for top in dict.fromkeys(name.split("/")[0] for name in files)]


def every_form(scratch):
    """By name, the files of each form."""
    litter = {"README.md": "About", "__MACOSX/._x.csv": "x", "logo.png": b"\x89PNG"}
    return {
        "jsonl": {"in.jsonl": as_json_lines()},
        "json": {"in.json": json.dumps(PAIRS, indent=2)},
        "csv": {"in.csv": as_csv()},
        "tsv": {"in.tsv": as_csv(delimiter="\t")},
        "xlsx": {"in.xlsx": as_workbook()},
        "parquet": {"train-00000-of-00001.parquet": as_parquet()},
        "tfds": {
            "d/x-train.tfrecord-00000-of-00001": as_tfrecord(scratch),
            "d/dataset_info.json": "{}",
        },
        "stories": as_stories() | {"stories/.DS_Store": "x"},
        "tgz": {"stories.tgz": as_tar(as_stories("./cnn/stories"))},
        "gz": {"in.csv.gz": gzip.compress(as_bytes(as_csv()), mtime=0)},
        "xz": {"in.JSONL.xz": lzma.compress(as_bytes(as_json_lines()))},
        "bz2": {"in.parquet.bz2": bz2.compress(as_parquet())},
        "zip": {"in.zip": as_zip({"data/in.csv": as_csv(), **litter})},
        "nested": {"in.tar": as_tar({"in.zip": as_zip({"in.xlsx": as_workbook()})}, "w")},
        "unnamed": {"pairs": as_csv()},
        # These forms hold no ids.
        "bin": {"val_000.bin": as_bin()},
        "parallel": as_parallel(),
        "parallel, tagged": dict(reversed(as_parallel("a.txt.src", "a.txt.tgt.tagged").items())),
        "parallel, packed": {"in.tgz": as_tar(as_parallel())},
    }
