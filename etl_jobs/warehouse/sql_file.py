"""An author's SQL file as a list of statements, with `{table}` and `%(name)s` filled in.

Only enough SQL is understood to tell code from strings and comments.
"""

import re
from collections.abc import Iterator, Mapping

from etl_jobs.errors import ConfigurationError, UsageError
from etl_jobs.warehouse.schema import TableName

_TOKEN = re.compile(
    r"""
      (?P<comment>--[^\r\n]*+) | (?P<block>/\*)
    | [eE]'(?>[^'\\]++|\\.|'')*+' | '[^']*+' | "[^"]*+"
    | \$(?P<tag>(?:[^\W\d]\w*+)?)\$.*?\$(?P=tag)\$
    | (?P<unclosed>[eE]?'|"|\$(?:[^\W\d]\w*+)?\$)
    | %\((?P<parameter>\w+)\)s | (?P<table>\{table\}) | \w[\w$]*+ | \s++ | .
    """,
    re.VERBOSE | re.DOTALL,
)
_COMMENT_MARK = re.compile(r"/\*|\*/")
_REMOVES_ROWS = re.compile(r"(?:drop\s+(?:table|schema)|truncate|delete)\b", re.IGNORECASE)
_TRANSACTION_CONTROL = re.compile(
    r"(?:begin|start\s+transaction|commit|end|abort|prepare\s+transaction|rollback(?!\s+(?:\w+\s+)?to\b))\b",
    re.IGNORECASE,
)


def read_statements(path: str, table: TableName | None, parameters: Mapping[str, str]) -> list[str]:
    """`parameters` holds SQL literals, as the driver quotes them."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read()
    except (OSError, UnicodeDecodeError) as error:
        raise ConfigurationError(f"cannot read {path} as UTF-8 text: {error}") from None
    try:
        statements = split_statements(text, table, parameters)
    except ValueError as error:
        raise UsageError(f"{path} {error}") from None
    return statements


def read_definition(path: str | None, table: TableName | None) -> list[str]:
    """A `--ddl` file is committed apart from the load, so what it removed would stay removed if the load failed."""
    statements = read_statements(path, table, {}) if path else []
    for statement in statements:
        if removal := _REMOVES_ROWS.match(statement):
            raise UsageError(
                f"{path} holds {removal[0].upper()}, but runs on every load: write CREATE TABLE IF NOT EXISTS"
            )
    return statements


def split_statements(text: str, table: TableName | None, parameters: Mapping[str, str]) -> list[str]:
    if "\0" in text:
        raise ValueError("holds a NUL character")
    parts: list[list[str]] = [[]]
    unused = set(parameters)
    for token in _tokens(text):
        piece = token[0]
        if name := token["parameter"]:
            if name not in parameters:
                raise ValueError(f"uses %({name})s: pass --param {name}=VALUE")
            unused.discard(name)
            # The space keeps a letter before it from turning the literal into an escape string.
            piece = " " + parameters[name]
        elif token["table"]:
            if table is None:
                raise ValueError("uses {table}: pass --table")
            piece = table.sql
        elif token["comment"] or token["block"]:
            piece = " "
        if token[0] == ";":
            parts.append([])
        else:
            parts[-1].append(piece)
    statements = [statement for part in parts if (statement := "".join(part).strip())]
    if unused:
        raise ValueError(f"does not use the parameter {min(unused)}: write it as %({min(unused)})s, outside quotes")
    if not statements:
        raise ValueError("holds no statement")
    for statement in statements:
        if control := _TRANSACTION_CONTROL.match(statement):
            raise ValueError(f"holds {control[0].upper()}, but the whole file already runs in one transaction")
    return statements


def _tokens(text: str) -> Iterator[re.Match[str]]:
    position = 0
    while token := _TOKEN.match(text, position):
        end = _end_of_comment(text, position) if token["block"] else token.end()
        if token["unclosed"] or end is None:
            raise ValueError(f"opens {token[0]} on line {text.count(chr(10), 0, position) + 1} and never closes it")
        yield token
        position = end


def _end_of_comment(text: str, start: int) -> int | None:
    depth = 0
    for mark in _COMMENT_MARK.finditer(text, start):
        depth += 1 if mark[0] == "/*" else -1
        if depth == 0:
            return mark.end()
    return None
