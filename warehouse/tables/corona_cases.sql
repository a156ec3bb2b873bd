-- Seoul service TbCorona19CountStatus, under its own field names. Blank counts were not published on that day.
-- There is no key: the service has reported a date twice, and both reports are kept.
CREATE TABLE IF NOT EXISTS {table} (
    -- Seoul
    s_dt            date     NOT NULL,
    s_hour          smallint NOT NULL,  -- the hour of the report, Seoul time
    s_hj            integer,            -- cases so far
    sn_hj           integer,            -- new cases
    s_care          integer,
    s_recover       integer,
    sn_recover      integer,
    s_death         integer,            -- deaths so far
    day_death       integer,
    sy_total        integer,
    sy_kj           integer,
    sy_kh           integer,
    jgk_overseas_gs integer,
    jgk_overseas_gh integer,
    jgk_cont_gs     integer,
    jgk_cont_gh     integer,
    checking        integer,
    -- All of Korea
    t_dt            date,
    t_hour          smallint,
    t_hj            numeric(12, 3),     -- cases so far; one count is published as 25120.465, and is kept so
    n_hj            integer,            -- new cases
    ty_care         integer,
    recover         integer,
    death           integer,
    all_day_death   integer,
    ty_total        integer,
    ty_kj           integer,
    ty_kh           integer
);
