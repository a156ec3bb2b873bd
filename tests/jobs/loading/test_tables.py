"""Where the table comes from: it exists, `--ddl` defines it, or `--create` makes it."""


def test_a_missing_table_or_a_view_is_an_error(db, load):
    load("id\n1\n").fails(78, "s.t does not exist", "--create")
    db("CREATE VIEW s.t AS SELECT 1 AS id")
    load("id\n1\n").fails(78, "not a table")


def test_a_misspelt_map_creates_no_column_that_was_meant_to_be_dropped(db, load):
    load("name,SSN\na,1\n", "--create", "--map", "SSN number=").fails(65, "'SSN number'", "'SSN'")
    assert db("SELECT to_regclass('s.t')") == [(None,)]
    load("name,SSN\na,1\n", "--create", "--map", "ssn=").succeeds()
    assert "--map names 'ssn'" in load("name\nb\n", "--create", "--map", "ssn=").log
    assert db.rows() == [("b",)]


def test_create_makes_text_columns_whatever_the_headers_hold(db, etl, file):
    source = file('Zip Code;"a""); DROP TABLE x; --";100%s\n00123;x;y\n')
    etl("load", source, "--table", 'fresh."My %s"', "--create").succeeds()
    assert db('SELECT to_json(t) FROM fresh."My %s" AS t') == [
        ({"zip_code": "00123", 'a");_drop_table_x;_--': "x", "100%s": "y"},)
    ]


def test_create_does_not_guess_at_a_title(db, load):
    content = "Orders\nid;name\n1;a\n"
    load(content, "--create").fails(65, "may be a title", "--skip-lines")
    load(content, "--create", "--skip-lines", "1").succeeds()
    assert db.rows() == [("1", "a")]


def test_a_definition_applies_itself_and_can_grow(db, load, file):
    create = "CREATE TABLE IF NOT EXISTS {table} (id int);"
    load("id\n1\n", "--ddl", file(create, "t.sql")).succeeds()
    grown = file(create + "ALTER TABLE {table} ADD COLUMN IF NOT EXISTS name text", "t.sql")
    load("id,name\n1,a\n", "--ddl", grown).succeeds()
    assert db.rows() == [(1, "a")]


def test_a_failed_first_load_leaves_no_empty_table(db, load, file):
    load("id\nx\n", "--ddl", file("CREATE TABLE IF NOT EXISTS {table} (id int)", "t.sql")).fails(65)
    assert db("SELECT to_regclass('s.t')") == [(None,)]


def test_a_broken_definition_is_not_retried(load, file):
    load("id\n1\n", "--ddl", file("CREATE TABLE {table} (id integr)", "t.sql")).fails(78, "integr")
    load("id\n1\n", "--ddl", "absent.sql").fails(78, "absent.sql")


def test_a_definition_may_not_remove_rows(load, file):
    ddl = file("drop table if exists {table}; CREATE TABLE {table} (id int)", "t.sql")
    load("id\n1\n", "--ddl", ddl).fails(2, "DROP TABLE")


def test_identity_columns_take_the_files_values_or_their_own(db, load):
    db("CREATE TABLE s.t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name text)")
    load("name\na\n").succeeds()
    load("id,name\n1,a\n7,b\n").succeeds()
    load("id,name\n7,c\n8,d\n", "--mode", "upsert", "--key", "id").succeeds()
    assert db.rows() == [(1, "a"), (7, "c"), (8, "d")]
