"""A warehouse table that counts its writers, and can hold one in the middle of its transaction."""

import secrets

# Sequences, because they alone are seen across transactions and survive a rollback.
SCHEMA = """
CREATE SCHEMA IF NOT EXISTS drills;
CREATE OR REPLACE FUNCTION drills.count_and_hold() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM nextval('drills.' || TG_TABLE_NAME || '_writes');
  WHILE pg_sequence_last_value(('drills.' || TG_TABLE_NAME || '_released')::regclass) IS NULL LOOP
    PERFORM pg_sleep(0.2);
  END LOOP;
  RETURN NULL;
END $$
"""
SAMPLE_ROWS = 100


class Table:
    def __init__(self, sql, held):
        self._sql, self.name = sql, f"drills.t{secrets.token_hex(4)}"
        sql(f"""
            CREATE TABLE {self.name} (name text, gender text);
            CREATE SEQUENCE {self.name}_writes;
            CREATE SEQUENCE {self.name}_released;
            CREATE TRIGGER drill AFTER INSERT ON {self.name} EXECUTE FUNCTION drills.count_and_hold();
        """)
        if not held:
            self.release()

    def release(self):
        self._sql(f"SELECT nextval('{self.name}_released')")

    def writes(self):
        """How many jobs got as far as writing, committed or not."""
        return self._sql(f"SELECT coalesce(pg_sequence_last_value('{self.name}_writes'), 0)")[0][0]

    def rows(self):
        """The committed rows, once every writer has had its chance to commit."""
        self.release()
        return self._sql(f"LOCK {self.name} IN SHARE MODE; SELECT count(*) FROM {self.name}")[0][0]
