"""One load, from the source's first byte to the commit."""

import logging
from collections.abc import Callable, Iterator, Sequence

from etl_jobs.batch import Batch
from etl_jobs.errors import ConfigurationError
from etl_jobs.loading import modes, samples
from etl_jobs.loading.batches import FileBatches, TransformedBatches
from etl_jobs.loading.layout import match_columns, new_column_names, resolve_names
from etl_jobs.loading.options import LoadOptions
from etl_jobs.loading.read_ahead import read_ahead
from etl_jobs.outcome import Result
from etl_jobs.reading.csv_file import open_csv
from etl_jobs.reading.text import as_utf8, read_blocks
from etl_jobs.storage import Source, open_source, scheme_of
from etl_jobs.warehouse.audit import Audit, Entry, Rejects
from etl_jobs.warehouse.connection import connect
from etl_jobs.warehouse.dialect import STAGE, Dialect
from etl_jobs.warehouse.schema import Column, quote
from etl_jobs.warehouse.sql_file import read_definition

log = logging.getLogger(__name__)


def load(options: LoadOptions) -> Result:
    table = options.table
    definition = read_definition(options.ddl, table)
    with connect() as warehouse:
        audit = Audit(warehouse, table)
        columns = warehouse.open_table(table, definition)
        if not columns and not options.create:
            advice = f"{options.ddl} should create {{table}}" if options.ddl else "pass --ddl FILE, or --create"
            raise ConfigurationError(f"the table {table} does not exist: {advice}")
        with open_source(options.source) as source:
            log.info("loading %s into %s (%s)", source.label, table, options.mode)
            entry = _Load(warehouse, audit, source, options).run(columns)
        audit.record(entry)
        warehouse.commit()
    if entry.rejected:
        log.warning("%d bad rows are in etl.rejects", entry.rejected)
    log.info("loaded %d rows into %s", entry.rows, table)
    return {"table": str(table), "mode": options.mode, "rows": entry.rows, "rejected": entry.rejected}


class _Load:
    def __init__(self, warehouse: Dialect, audit: Audit, source: Source, options: LoadOptions) -> None:
        self._warehouse, self._audit, self._source, self._options = warehouse, audit, source, options
        self._blocks = read_blocks(source.stream)
        self._digest: Callable[[], str] | None = None
        if options.mode == "append":
            self._blocks = self._digested(self._blocks)

    def run(self, table_columns: Sequence[Column]) -> Entry:
        columns, batches = self._open_file(table_columns)
        warehouse, options, table = self._warehouse, self._options, self._options.table
        names = [column.name for column in columns]
        window = modes.window_condition(warehouse, columns, options)
        replacing = options.mode == "replace"
        rejects = Rejects(warehouse, options.max_rejects)
        needs_stage = bool(options.key) or options.mode == "window"

        with read_ahead(batches) as ready:
            if not needs_stage and warehouse.can_write_in_place(table, columns, replacing=replacing):
                was_empty = self._lock()
                previous = 0 if was_empty else warehouse.delete(table)
                rows = self._write(table.sql, columns, ready, rejects)
            else:
                warehouse.create_stage(table, columns)
                rows = modes.settle_keys(warehouse, names, self._write(STAGE, columns, ready, rejects), options)
                was_empty = self._lock()
                if self._digest and not was_empty and self._audit.has_appended(self._digest()):
                    log.warning("this run has already appended its batch; to add it again, start a new run")
                    return self._entry(0, 0, started_afresh=False)
                previous = modes.apply_staged(warehouse, names, window, options)
        modes.refuse_shrinking(rows, previous, options)
        modes.verify_count(warehouse, rows, window, options)
        return self._entry(rows, rejects.count, started_afresh=was_empty or replacing)

    def _open_file(self, columns: Sequence[Column]) -> tuple[Sequence[Column], Iterator[Batch]]:
        """The table's columns that the file fills, and its rows."""
        options = self._options
        known = [column.name for column in columns] + [header for header, _ in options.mappings]
        file = open_csv(as_utf8(self._blocks, options.encoding), known, options.delimiter, options.skip_lines)
        if file is None:
            modes.refuse_shrinking(0, 0, options._replace(allow_shrink=options.allow_shrink and bool(columns)))
            self._options = resolve_names(options, columns)
            return columns, iter(())
        reader = (
            TransformedBatches(file, options, *options.transform) if options.transform else FileBatches(file, options)
        )
        columns = columns or self._create_table(reader.headers)
        self._options = resolve_names(options, columns)
        layout = match_columns(reader.headers, columns, self._options, file.header.syntax.delimiter)
        return layout.columns, reader.read(layout, columnar=self._warehouse.reads_copy_data)

    def _create_table(self, headers: Sequence[str]) -> list[Column]:
        warehouse, table = self._warehouse, self._options.table
        columns = ", ".join(f"{quote(name)} {warehouse.text_type}" for name in new_column_names(headers, self._options))
        return warehouse.open_table(table, [f"CREATE TABLE IF NOT EXISTS {table.sql} ({columns})"])

    def _lock(self) -> bool:
        """Returns whether the table is empty."""
        warehouse, table, replacing = self._warehouse, self._options.table, self._options.mode == "replace"
        warehouse.lock(table)
        return samples.make_way(warehouse, self._audit, table, is_sample=self._source.is_sample, replacing=replacing)

    def _write(self, target: str, columns: Sequence[Column], batches: Iterator[Batch], rejects: Rejects) -> int:
        may_reject = self._options.max_rejects > 0
        rows = self._warehouse.write(target, columns, batches, rejects.add, may_reject=may_reject)
        rejects.flush()
        return rows

    def _digested(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        """Name the batch by its bytes; or, within a run, by its URL, whose content may have grown by the retry."""
        import hashlib

        is_live = self._audit.run and scheme_of(self._options.source) in ("http", "https")
        digest = hashlib.sha256(self._options.source.encode() if is_live else b"")
        self._digest = digest.hexdigest
        for block in blocks:
            if not is_live:
                digest.update(block)
            yield block

    def _entry(self, rows: int, rejected: int, *, started_afresh: bool) -> Entry:
        source = self._source
        return Entry(
            mode=self._options.mode,
            source=source.label,
            rows=rows,
            rejected=rejected,
            is_sample=source.is_sample,
            started_afresh=started_afresh,
            sample_rows=self._warehouse.count(self._options.table) if source.is_sample else None,
            digest=self._digest() if self._digest else None,
        )
