"""The files of a data folder, as tables."""

from itertools import starmap
from pathlib import Path

import duckdb

from nissist_kb.errors import NissistError
from nissist_kernel.engines.embedded.cells import Typed, typed_columns
from nissist_kernel.engines.embedded.sheets import read_json_lines, read_sheet

MAX_FILE_BYTES = 100 * 2**20

_SUFFIXES = {".csv", ".tsv", ".jsonl", ".ndjson", ".parquet"}


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def find_tables(folder: Path) -> dict[str, Path]:
    """Each file is the table of its name."""
    if not folder.is_dir():
        raise NissistError(f"The data folder {folder} does not exist. Mend `data` in nissist.toml, or --data.")
    tables: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        is_table = path.suffix.lower() in _SUFFIXES and not path.name.startswith((".", "~$")) and path.is_file()
        if is_table and (other := tables.setdefault(path.stem.lower(), path)) != path:
            raise NissistError(f"{other} and {path.name} would be the same table. Rename or remove one.")
    return {path.stem: path for path in tables.values()}


def read_table(path: Path) -> Typed:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise NissistError(f"{path} is over {MAX_FILE_BYTES >> 20} MB. Export less, or query it on a cluster.")
    try:
        if path.suffix.lower() == ".parquet":
            return _read_parquet(path)
        return typed_columns(read_sheet(path) if path.suffix.lower() in (".csv", ".tsv") else read_json_lines(path))
    except (OSError, ValueError, duckdb.Error) as error:
        raise NissistError(f"Cannot read {path}: {error}") from None


def store_table(connection: duckdb.DuckDBPyConnection, table: str, typed: Typed) -> None:
    def column(name: str, kind: str) -> str:
        cast = f"{quoted(name)}::{kind or 'VARCHAR'}"
        # In Kusto a string is never null.
        return f"coalesce({cast}, '') AS {quoted(name)}" if kind == "VARCHAR" else f"{cast} AS {quoted(name)}"

    connection.register("incoming", typed.cells)
    try:
        connection.execute(
            f"CREATE TABLE {table} AS SELECT {', '.join(starmap(column, typed.types.items()))} FROM incoming"
        )
    finally:
        connection.unregister("incoming")


def _read_parquet(path: Path) -> Typed:
    """Through a connection of its own, since the one that runs queries may touch no file."""
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as reader:
        reader.execute("SET TimeZone = 'UTC'")
        source = reader.read_parquet(str(path))
        types = {name: _stored_as(str(kind)) for name, kind in zip(source.columns, source.types, strict=True)}
        # As text, wide numbers and nested values pass through pandas unchanged.
        via = {name: "" if kind in ("TIMESTAMP", "DOUBLE", "BIGINT") else "::VARCHAR" for name, kind in types.items()}
        carried = (f"{quoted(name)}::{kind}{via[name]} AS {quoted(name)}" for name, kind in types.items())
        return Typed(source.project(", ".join(carried)).df(), types)


def _stored_as(kind: str) -> str:
    if kind.endswith("]") or kind.startswith(("STRUCT", "MAP")):
        return "JSON"
    return "TIMESTAMP" if kind.startswith(("TIMESTAMP", "DATE")) else kind
