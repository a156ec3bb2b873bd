"""PostgreSQL playing Redshift: it accepts far more, so every statement is first held to Redshift's limits."""

import gzip
import json
import re

from psycopg2.extensions import connection, cursor

MAX_STATEMENT_BYTES = 16_000_000

FORBIDDEN = {
    "COPY FROM STDIN": r"\bFROM STDIN\b",
    "COPY without a manifest and a role": r"^COPY\b(?!.*\bIAM_ROLE\b.*\bMANIFEST\b)",
    "ON CONFLICT": r"\bON CONFLICT\b",
    "a condition on a MERGE arm": r"\bMATCHED AND\b",
    "an alias for the target of DELETE": r"\bDELETE FROM \S+ (?!WHERE\b|USING\b)\w",
    "TRUNCATE, which commits": r"\bTRUNCATE\b",
    "TEXT, which means 256 bytes": r"\bTEXT\b",
    "an advisory lock": r"\bpg_(try_)?advisory",
    "a savepoint": r"\bSAVEPOINT\b",
    "a lock mode": r"^LOCK\b.*\bMODE\b",
    "ON COMMIT": r"\bON COMMIT\b",
    "IS DISTINCT FROM": r"\bIS (NOT )?DISTINCT FROM\b",
    "DISTINCT ON, FILTER or RETURNING": r"\bDISTINCT ON\b|\bFILTER \(|\bRETURNING\b",
    "CHECK": r"\bCHECK ?\(",
    "an index": r"\bINDEX\b",
    "a sequence": r"\b(SEQUENCE|(BIG)?SERIAL|nextval)\b",
    "an array": r"\bARRAY\b|\[\]",
    "VALUES as a table": r"\( ?VALUES\b",
    "a reserved name without quotes": r"\b(RAW|SNAPSHOT)\b",
}
_QUOTED = re.compile(r"""'(?:[^']|'')*+'|"(?:[^"]|"")*+\"""")
_COPY = re.compile(r"COPY (\S+) \((.+)\) FROM 's3://([^/]+)/([^']+)' .* FORMAT JSON 'auto' GZIP .*")


def violations(statement, *, first_in_transaction=True):
    code = " ".join(_QUOTED.sub("quoted", statement).split())
    names = [text[1:-1] for text in _QUOTED.findall(statement) if text.startswith('"')]
    broken = {name: re.search(pattern, code, re.IGNORECASE) for name, pattern in FORBIDDEN.items()} | {
        "over 16 MB": len(statement.encode()) > MAX_STATEMENT_BYTES,
        "a backslash, which is an escape": "\\" in statement,
        "LOCK after another statement": code.upper().startswith("LOCK") and not first_in_transaction,
        "VARCHAR over 65,535": any(int(size) > 65_535 for size in re.findall(r"(?i)varchar\((\d+)", code)),
        "a name that is too long or in upper case": any(len(n.encode()) > 127 or n != n.lower() for n in names),
    }
    return [name for name, found in broken.items() if found]


class StandIn(connection):
    """Keeps the statements that it ran, and plays COPY by reading the manifest's files from a real S3 server."""

    s3 = None
    statements = None

    def cursor(self, *arguments):
        return super().cursor(*arguments, cursor_factory=_Cursor)


class _Cursor(cursor):
    def execute(self, statement):
        assert not (
            found := violations(statement, first_in_transaction=self.connection.info.transaction_status == 0)
        ), f"Redshift would refuse {found}: {statement[:300]}"
        self.connection.statements.append(statement)
        if copy := _COPY.fullmatch(statement):
            target, names, bucket, manifest = copy.groups()
            rows = []
            for entry in json.loads(self._read(bucket, manifest))["entries"]:
                assert entry["mandatory"]
                lines = gzip.decompress(self._read(*entry["url"].removeprefix("s3://").split("/", 1))).splitlines()
                rows += map(json.loads, lines)
            query = f"INSERT INTO {target} ({names}) SELECT {names} FROM json_populate_recordset(NULL::{target}, %s)"
            super().execute(query, [json.dumps(rows)])
            self.copied = self.rowcount
        elif statement == "SELECT pg_last_copy_count()":
            super().execute("SELECT %s", [self.copied])
        else:
            # Redshift enforces no key.
            super().execute(re.sub(r",\s*PRIMARY KEY \([^)]*\)| PRIMARY KEY", "", statement))

    def _read(self, bucket, key):
        return self.connection.s3.get_object(Bucket=bucket, Key=key)["Body"].read()
