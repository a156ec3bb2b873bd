-- Seoul service CardSubwayStatsNew: passengers by day, line and station.
CREATE TABLE IF NOT EXISTS {table} (
    use_ymd         date         NOT NULL,
    sbwy_rout_ln_nm varchar(120) NOT NULL,  -- line
    sbwy_stns_nm    varchar(240) NOT NULL,  -- station
    gton_tnope      integer,                -- got on
    gtoff_tnope     integer,                -- got off
    reg_ymd         date                    -- when the day was published
);
