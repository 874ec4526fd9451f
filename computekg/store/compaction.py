"""Merging a database's files into one compressed run for each index.

Oxigraph's `optimize()` merges them too, but writes without compression, which doubles their size, and it has no option
for that. So another binding of RocksDB does the merging. Both libraries are pinned, as only that pair has been tried.
"""

from pathlib import Path

import rocksdict

QUAD_INDEXES = ("dspo", "dpos", "dosp", "gspo", "gpos", "gosp", "spog", "posg", "ospg")


def compact(path: Path) -> None:
    """On a closed, private database. A merge that meets a damaged file or a full disk changes nothing, in silence."""
    rewrite = rocksdict.CompactOptions()
    rewrite.set_bottommost_level_compaction(rocksdict.BottommostLevelCompaction.force_optimized())
    try:
        families = {name: _options() for name in rocksdict.Rdict.list_cf(str(path))}
        database = rocksdict.Rdict(str(path), _options(), families)
        try:
            for name in QUAD_INDEXES:
                database.get_column_family(name).compact_range(None, None, rewrite)
        finally:
            database.close()
    except Exception as error:  # The binding has no narrower class.
        raise OSError(str(error)) from error
    for own in (path / "rocksdict-config.json", *path.glob("OPTIONS-*")):
        own.unlink()


def _options() -> rocksdict.Options:
    tables = rocksdict.BlockBasedOptions()
    # As Oxigraph has them.
    tables.set_format_version(5)
    tables.set_index_block_restart_interval(16)
    options = rocksdict.Options(raw_mode=True)
    options.set_block_based_table_factory(tables)
    options.set_compression_type(rocksdict.DBCompressionType.lz4())
    options.set_disable_auto_compactions(True)
    # Oxigraph's table of strings has a newer format than this RocksDB reads. These two let it pass unread.
    options.set_paranoid_checks(False)
    options.set_max_open_files(64)
    return options
