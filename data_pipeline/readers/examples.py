"""Files of `tf.train.Example`: TFRecords, and the `.bin` chunks of See et al."""

import itertools
import struct
from collections.abc import Iterator

import google_crc32c

from data_pipeline.errors import InputError
from data_pipeline.readers import limits
from data_pipeline.readers.columns import Cells, cells_of_fields, to_rows
from data_pipeline.readers.lines import marks_to_lines
from data_pipeline.readers.rows import ReadOptions, Row, Wanted
from data_pipeline.readers.sources import Source


def _checksum(content: bytes) -> bytes:
    """TFRecord's masked CRC-32C. TensorFlow's own reader takes no stream."""
    crc = google_crc32c.value(content)
    return struct.pack("<I", (((crc >> 15) | (crc << 17)) + 0xA282EAD8) & 0xFFFFFFFF)


def is_tfrecord(head: bytes) -> bool:
    """Does the file start with a length and that length's checksum?"""
    return head[8:12] == _checksum(head[:8])


def is_bin(head: bytes) -> bool:
    """Does the file start with a small length and then an example?"""
    return head[4:9] == b"\0\0\0\0\n"


def read_examples(source: Source, options: ReadOptions, wanted: Wanted) -> Iterator[Row]:
    """Reads either form: each record follows its length, and in a TFRecord both have checksums."""
    for row in to_rows(_cells(source, options, wanted), source.name, options):
        yield row._replace(references=[marks_to_lines(text) for text in row.references])


def _cells(source: Source, options: ReadOptions, wanted: Wanted) -> Iterator[Cells | Row]:
    from google.protobuf.message import DecodeError
    from tensorflow.core.example.example_pb2 import Example  # only this format needs TensorFlow

    has_checksums = is_tfrecord(source.head())

    def read(size: int, place: str) -> bytes:
        if size > limits.ROW_SIZE:
            raise InputError(f"{place}: is corrupt, or over the limit of {limits.ROW_SIZE:,} bytes")
        content = source.stream.read(size)
        if len(content) < size or (has_checksums and source.stream.read(4) != _checksum(content)):
            raise InputError(f"{place}: is cut short or corrupt; get the file again")
        return content

    for number in itertools.count(1):
        if not source.stream.peek(1):
            return
        row_id, place = f"{source.name}:{number}", f"{source.name}, record {number}"
        try:
            example = Example.FromString(read(int.from_bytes(read(8, place), "little"), place))
        except DecodeError:
            yield Row(row_id, place=place, problem="not a tf.train.Example")
            continue
        fields = {}
        for name, feature in sorted(example.features.feature.items()):
            values = [*feature.bytes_list.value, *feature.int64_list.value]
            fields[name] = values[0] if len(values) == 1 else values
        yield cells_of_fields(fields, row_id, place, options, wanted)
