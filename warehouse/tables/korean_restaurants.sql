-- Seoul service SebcKoreanRestaurantsKor.
CREATE TABLE IF NOT EXISTS {table} (
    main_key   varchar(32) NOT NULL,
    name_kor   varchar(600),
    h_kor_gu   varchar(120),  -- district
    h_kor_dong varchar(120)   -- neighbourhood
);
