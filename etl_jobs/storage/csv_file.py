"""Rows to a UTF-8 CSV file that appears whole or not at all."""

import codecs
import csv
from collections.abc import Iterable, Sequence

from etl_jobs.errors import BadDataError
from etl_jobs.outcome import Result
from etl_jobs.storage import atomic_target


def write_csv(
    target: str,
    header: Sequence[str],
    rows: Iterable[Iterable[object]],
    *,
    is_sample: bool = False,
    for_spreadsheets: bool = False,
) -> Result:
    """Write the file and return a job's result. Excel needs a byte-order mark to recognise UTF-8."""
    count = 0
    with atomic_target(target, is_sample=is_sample) as file:
        text = codecs.getwriter("utf-8-sig" if for_spreadsheets else "utf-8")(file)
        writer = csv.writer(text, quoting=csv.QUOTE_ALL if for_spreadsheets else csv.QUOTE_MINIMAL)
        try:
            writer.writerow(header)
            for row in rows:
                writer.writerow(row)
                count += 1
        except UnicodeEncodeError:
            raise BadDataError(f"row {count + 1} holds text that is not valid Unicode") from None
    return {"path": target, "rows": count}
