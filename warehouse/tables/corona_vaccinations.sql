-- Seoul service tvCorona19VaccinestatNew: first (fir), second (scd) and booster (add) doses.
-- _sub counts those eligible, _inc1 that day's doses, _inc the doses so far, and _inc_rate is a percentage.
-- There is no key: the service reports one date twice with different counts, and both are kept.
CREATE TABLE IF NOT EXISTS {table} (
    s_vc_dt      date NOT NULL,
    fir_sub      integer,
    fir_inc1     integer,
    fir_inc      integer,
    fir_inc_rate numeric(5, 2),
    scd_inc1     integer,
    scd_inc      integer,
    scd_inc_rate numeric(5, 2),
    add_sub      integer,
    add_inc1     integer,
    add_inc      integer,
    add_inc_rate numeric(5, 2)
);
