-- One row for each day in Seoul: what the sources said when that day's report ran.
CREATE TABLE IF NOT EXISTS {table} (
    report_date       date NOT NULL PRIMARY KEY,
    cases_date        date,           -- the latest day with published counts
    new_cases         integer,
    total_cases       integer,
    vaccination_date  date,
    second_dose_rate  numeric(5, 2),  -- percent
    min_temp          numeric(5, 2),  -- that day's forecast, in Celsius
    max_temp          numeric(5, 2),
    open_exhibitions  integer NOT NULL,
    latest_exhibition varchar(2000)   -- the last to have opened
);
