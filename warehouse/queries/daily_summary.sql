-- Replaces one day's row. A source with nothing for that day leaves its columns empty.
DELETE FROM {table} WHERE report_date = %(day)s::date;

INSERT INTO {table} (
    report_date, cases_date, new_cases, total_cases, vaccination_date, second_dose_rate,
    min_temp, max_temp, open_exhibitions, latest_exhibition
)
WITH cases AS (
    -- A date may be reported twice: the later, higher count stands.
    SELECT s_dt, sn_hj, s_hj
    FROM raw_data.corona_cases
    WHERE s_dt <= %(day)s::date
    ORDER BY s_dt DESC, s_hour DESC, s_hj DESC NULLS LAST
    LIMIT 1
),
vaccinations AS (
    SELECT s_vc_dt, scd_inc_rate
    FROM raw_data.corona_vaccinations
    WHERE s_vc_dt <= %(day)s::date
    ORDER BY s_vc_dt DESC, scd_inc DESC NULLS LAST
    LIMIT 1
),
open_exhibitions AS (
    SELECT COUNT(*) AS number
    FROM raw_data.exhibitions
    WHERE %(day)s::date BETWEEN dp_start AND dp_end
),
latest_exhibition AS (
    SELECT dp_name
    FROM raw_data.exhibitions
    WHERE dp_start <= %(day)s::date
    ORDER BY dp_start DESC, dp_name
    LIMIT 1
)
SELECT
    %(day)s::date, cases.s_dt, cases.sn_hj, cases.s_hj, vaccinations.s_vc_dt, vaccinations.scd_inc_rate,
    weather.min_temp, weather.max_temp, open_exhibitions.number, latest_exhibition.dp_name
FROM open_exhibitions
LEFT JOIN cases ON TRUE
LEFT JOIN vaccinations ON TRUE
LEFT JOIN latest_exhibition ON TRUE
LEFT JOIN raw_data.weather_forecast AS weather ON weather.date = %(day)s::date;
