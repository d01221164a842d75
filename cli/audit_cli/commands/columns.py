"""A first look at a file."""

from pathlib import Path
from typing import Annotated

import typer

from audit_cli.commands.options import AsJson
from audit_cli.connection import LOCAL_DIR, LocalDir, Url, connect
from audit_cli.flags import shared
from audit_cli.flags.table import Flags, with_flags
from audit_cli.sources import Source
from audit_cli.terminal import say, say_json, say_table


@with_flags(shared.READING_PANEL)
def columns(
    flags: Flags,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="CSV or TSV (gzipped or not), Parquet or xlsx.")],
    as_json: AsJson = False,
    url: Url = None,
    data_dir: LocalDir = LOCAL_DIR,
) -> None:
    """List a file's columns as an audit would read them."""
    source = Source.of_file(file, flags)
    with connect(url, data_dir) as client:
        dataset = client.upload(file, source.options)
    if as_json:
        say_json({"rows": dataset["rows"], "columns": dataset["columns"]})
        return
    say(f"{dataset['rows']:,} rows")
    rows = [
        [column["name"], column["type"], f"{column['missing']:,}", flags.reword(column["note"] or "")]
        for column in dataset["columns"]
    ]
    say_table(["Column", "Type", "Missing", ""], rows, numeric=[2])
