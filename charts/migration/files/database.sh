#!/usr/bin/env bash
# Backs up and restores the metadata database. Runs in the PostgreSQL image.
#
#   database.sh backup FILE          write a verified backup
#   database.sh rotate FOLDER KEEP   the same under a dated name, keeping the newest KEEP
#   database.sh verify FILE          check a backup and print its schema revisions
#   database.sh restore FILE         replace the database's contents, all or nothing
#   database.sh revisions            print the database's schema revisions
#
# A backup is a tar of database.dump, fernet-key, revisions and SHA256SUMS.
# $DATABASE_SECRETS is a folder with the files `connection` and `fernet-key`.
set -euo pipefail
umask 077

readonly CONTENTS=(database.dump fernet-key revisions)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
  echo "$1" >&2
  exit 1
}

# Turns SQLAlchemy's URL into libpq's, and moves its password where `ps` does not show it.
read_connection() {
  url=$(<"$DATABASE_SECRETS/connection")
  url="postgresql://${url#*://}"
  if [[ $url =~ ^(postgresql://[^:/@]*):([^@]*)(@.*)$ ]]; then
    local escaped=${BASH_REMATCH[2]//\\/%5C}
    printf -v PGPASSWORD %b "${escaped//%/\\x}"
    export PGPASSWORD
    url=${BASH_REMATCH[1]}${BASH_REMATCH[3]}
  fi
  export PGCONNECT_TIMEOUT=15
}

sql() {
  psql --no-psqlrc --quiet --no-align --tuples-only --set ON_ERROR_STOP=1 --dbname "$url" "$@"
}

revisions() {
  sql <<'SQL'
SELECT format('SELECT %L || version_num FROM %I', tablename || '=', tablename)
FROM pg_tables WHERE schemaname = current_schema() AND tablename LIKE 'alembic\_version%' ORDER BY tablename \gexec
SQL
}

# Unpacks into $work, and reads the dump to its end.
verify() {
  tar --extract --file "$1" --directory "$work" --no-same-owner "${CONTENTS[@]}" SHA256SUMS 2>/dev/null ||
    fail "This is not a whole backup made by 'make backup' or the migration Job."
  (cd "$work" && sha256sum --check --status SHA256SUMS) || fail "The backup is damaged: its checksums do not match."
  pg_restore --file /dev/null "$work/database.dump" || fail "The backup's dump cannot be read."
}

backup() {
  revisions >"$work/revisions"
  [[ -s $work/revisions ]] || fail "The database holds no Airflow tables: there is nothing to back up."
  pg_dump --format custom --dbname "$url" --file "$work/database.dump"
  cp "$DATABASE_SECRETS/fernet-key" "$work"
  (cd "$work" && sha256sum "${CONTENTS[@]}" >SHA256SUMS)
  tar --create --file "$1.partial" --directory "$work" "${CONTENTS[@]}" SHA256SUMS
  verify "$1.partial"
  sync "$1.partial"
  mv "$1.partial" "$1"
}

rotate() {
  local file earlier=("$1"/before-migration-*.tar)
  file=$1/before-migration-$(date -u +%Y%m%dT%H%M%SZ).tar
  rm -f "$1"/*.partial
  backup "$file"
  echo "Backed up and verified ${file##*/}."
  # A migration that keeps failing must not push out the backups of other schemas.
  if [[ ${earlier[-1]} != "$file" && $(tar -xOf "${earlier[-1]}" revisions 2>/dev/null) == "$(<"$work/revisions")" ]]; then
    rm "${earlier[-1]}"
  fi
  printf '%s\0' "$1"/before-migration-*.tar | head --zero-terminated --lines "-$2" | xargs -0 rm -f
}

# pg_restore --clean would keep the tables that a later migration added, so everything goes first.
# COMMIT is sent only after pg_restore has succeeded; without it the server rolls back.
restore() {
  verify "$1"
  # The schema and extensions of a managed database belong to its provider, and stay as they are.
  pg_restore --list "$work/database.dump" | grep -Ev '^[0-9 ;]+(SCHEMA|EXTENSION) ' >"$work/entries"
  {
    cat <<'SQL' &&
BEGIN;
SET lock_timeout = '60s';
SET client_min_messages = warning;
SELECT format('DROP %s IF EXISTS %s CASCADE', object.type, object.identity)
FROM pg_depend AS member, pg_identify_object(member.classid, member.objid, 0) AS object
WHERE member.refclassid = 'pg_namespace'::regclass AND member.refobjid = current_schema()::regnamespace
  AND object.type IN ('table', 'view', 'materialized view', 'sequence', 'type', 'function')
  AND NOT EXISTS (
    SELECT FROM pg_depend AS part
    WHERE (part.classid, part.objid, part.deptype) = (member.classid, member.objid, 'e')
  ) \gexec
SQL
      pg_restore --no-owner --no-privileges --no-comments --use-list "$work/entries" --file - "$work/database.dump" |
      sed '1,/^SET row_security/{/^SET transaction_timeout/d}' && # A setting that servers before 17 refuse.
      echo 'COMMIT;'
  } | sql --output /dev/null || fail "The restore failed and was rolled back: the database is as it was."
}

read_connection
case ${1-} in
backup | rotate | restore | revisions) "$@" ;;
verify) verify "$2" && cat "$work/revisions" ;;
*) fail "Usage: database.sh backup|rotate|verify|restore|revisions" ;;
esac
