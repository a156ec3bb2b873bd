-- Seoul service ListExhibitionOfSeoulMOAInfo: the Seoul Museum of Art's exhibitions.
-- Lengths are spelled out because Redshift reads `text` as 256 bytes.
CREATE TABLE IF NOT EXISTS {table} (
    dp_ex_no      varchar(32) NOT NULL,
    dp_seq        varchar(32),     -- zero-padded
    dp_name       varchar(2000),
    dp_subname    varchar(2000),
    dp_place      varchar(2000),
    dp_start      date,
    dp_end        date,
    dp_homepage   varchar(2000),
    dp_event      varchar(8000),
    dp_sponsor    varchar(8000),
    dp_viewtime   varchar(8000),
    dp_viewcharge varchar(8000),
    dp_art_part   varchar(2000),
    dp_art_cnt    varchar(2000),   -- free text, not a number
    dp_artist     varchar(65535),
    dp_viewpoint  varchar(65535),
    dp_info       varchar(65535),  -- HTML
    dp_main_img   varchar(2000),
    dp_lnk        varchar(2000),
    dp_date       date             -- the day of the query
);
