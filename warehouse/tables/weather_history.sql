-- Every forecast ever fetched, in Celsius.
CREATE TABLE IF NOT EXISTS {table} (
    date         date          NOT NULL,
    temp         numeric(5, 2) NOT NULL,
    min_temp     numeric(5, 2) NOT NULL,
    max_temp     numeric(5, 2) NOT NULL,
    updated_date timestamptz   NOT NULL
);
