-- Other work for SQLite than that of orders.sql: books and loans.
CREATE TABLE books(isbn TEXT PRIMARY KEY, title TEXT, year INTEGER, price REAL);
CREATE TABLE loans(book TEXT, reader INTEGER, start INTEGER, days INTEGER);
CREATE INDEX loans_by_reader ON loans(reader);
WITH RECURSIVE k(n) AS (VALUES (0) UNION ALL SELECT n + 1 FROM k LIMIT 6000)
INSERT INTO books SELECT 'b' || (n * 7717 % 6007), printf('Volume %d of %s', n % 12, hex(n * 31)), 1900 + n % 120, n % 97 / 4.0 FROM k;
WITH RECURSIVE k(n) AS (VALUES (0) UNION ALL SELECT n + 1 FROM k LIMIT 25000)
INSERT INTO loans SELECT 'b' || (n * n % 6007), n * 104729 % 2003, n % 700, n * 13 % 40 FROM k;
CREATE INDEX loans_by_book ON loans(book, start);
SELECT year / 10, count(*), round(avg(price), 2) FROM loans JOIN books ON isbn = book WHERE days > 7 GROUP BY 1 ORDER BY 2, 1 LIMIT 3;
SELECT reader, sum(days) FROM loans GROUP BY reader HAVING count(DISTINCT book) > 10 ORDER BY 2 DESC, 1 LIMIT 3;
SELECT count(*) FROM books WHERE title LIKE 'volume 1%3%' AND NOT EXISTS (SELECT 1 FROM loans WHERE book = isbn);
SELECT sum(place) FROM (SELECT rank() OVER (PARTITION BY year ORDER BY price) AS place FROM books);
SELECT count(*) FROM loans one, loans other WHERE one.reader = other.reader AND one.start + one.days = other.start;
UPDATE loans SET reader = reader + 1 WHERE days < 10;
DELETE FROM loans WHERE book IN (SELECT isbn FROM books WHERE year < 1930);
SELECT count(*), max(book) FROM loans;
