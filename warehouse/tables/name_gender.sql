CREATE TABLE IF NOT EXISTS {table} (
    name   varchar(256) NOT NULL,
    gender varchar(16)  NOT NULL
);
