CREATE TABLE item (id int PRIMARY KEY, kind int, shelf int, price int, label text);
INSERT INTO item SELECT i, i % 50, i * 7 % 400, i * 13 % 997, repeat('x', 60) || i FROM generate_series(1, 6000) i;
CREATE INDEX ON item (kind);
CREATE INDEX ON item (shelf);
CREATE TABLE sale (id int, item int, day int, amount int);
INSERT INTO sale SELECT i, i * i % 20 + 1, nullif(i % 31, 0), i % 89 FROM generate_series(1, 2000) i;
CREATE TABLE shop (id int PRIMARY KEY, town int);
INSERT INTO shop SELECT i, nullif(i % 5, 0) FROM generate_series(1, 12) i;
VACUUM ANALYZE;
