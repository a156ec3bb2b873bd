-- The latest forecast for each local date, in Celsius.
CREATE TABLE IF NOT EXISTS {table} (
    date         date          NOT NULL PRIMARY KEY,
    temp         numeric(5, 2) NOT NULL,  -- by day
    min_temp     numeric(5, 2) NOT NULL,
    max_temp     numeric(5, 2) NOT NULL,
    updated_date timestamptz   NOT NULL   -- when it was fetched
);
