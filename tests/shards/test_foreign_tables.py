"""Arrow and Parquet files that other tools wrote."""

import pyarrow
import pyarrow.feather
import pyarrow.parquet
import pytest

import tok

ROWS = [[1, 2], [3, 4], [5, 6]]


def write_stream(table, path, **options):
    with pyarrow.ipc.new_stream(path, table.schema, options=pyarrow.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, 1)


WRITERS = {
    "stream.arrow": write_stream,
    "STREAM.ARROWS": write_stream,
    "deltas.arrow": lambda table, path: write_stream(table, path, compression="zstd", emit_dictionary_deltas=True),
    "file.arrow": lambda table, path: pyarrow.feather.write_feather(table, path, "uncompressed", chunksize=2),
    "lz4.feather": lambda table, path: pyarrow.feather.write_feather(table, path, chunksize=2),
    "table.parquet": pyarrow.parquet.write_table,
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("kind", [pyarrow.list_(pyarrow.int32()), pyarrow.list_(pyarrow.int64(), 2)])
def test_any_layout_is_read_beside_columns_with_dictionaries(name, kind, tmp_path):
    growing = [pyarrow.array(list("abc"[:size])).dictionary_encode()[-1:] for size in (1, 2, 3)]
    table = pyarrow.table({"labels": pyarrow.chunked_array(growing), "input_ids": pyarrow.array(ROWS, kind)})
    WRITERS[name](table, str(tmp_path / name))
    found = tok.inspect(tmp_path, doc=2)
    assert (found.tokens, found.documents, found.document.ids, found.learned_tokens) == (6, 3, [5, 6], None)


@pytest.mark.parametrize("name", ["stream.arrow", "lz4.feather", "table.parquet"])
@pytest.mark.parametrize("column", [[1, 2], [["a"]], [[[1]]], pyarrow.array(["a"]).dictionary_encode()])
def test_a_column_that_is_not_lists_of_ids_is_named(name, column, tmp_path):
    WRITERS[name](pyarrow.table({"input_ids": column}), str(tmp_path / name))
    with pytest.raises(tok.TokError, match="not lists of token ids"):
        tok.inspect(tmp_path / name)


def test_a_file_that_is_cut_short_is_damaged(tmp_path):
    path = tmp_path / "cut.feather"
    pyarrow.feather.write_feather(pyarrow.table({"input_ids": ROWS}), path)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(tok.TokError, match="damaged"):
        tok.inspect(path)


def test_a_missing_id_is_refused_and_an_empty_table_has_no_first_document(tmp_path):
    pyarrow.feather.write_feather(pyarrow.table({"input_ids": [[1, None, 3]]}), path := tmp_path / "a.feather")
    with pytest.raises(tok.TokError, match="input_ids has a missing value"):
        tok.open_shards(path)[0]
    pyarrow.feather.write_feather(pyarrow.table({"input_ids": ROWS})[:0], path)
    with pytest.raises(tok.TokError, match="the shards hold none"):
        tok.inspect(path, doc=1)
