-- A shop: inserts, indexes, joins, groups, windows and updates.
CREATE TABLE customers(id INTEGER PRIMARY KEY, name TEXT, city INTEGER);
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER, item TEXT, cents INTEGER, day INTEGER);
CREATE INDEX orders_by_customer ON orders(customer, day);

WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 8000)
INSERT INTO customers SELECT i, printf('customer %x', i * 2654435761 % 1000003), i * 7919 % 211 FROM n;
WITH RECURSIVE n(i, x) AS (SELECT 1, 42 UNION ALL SELECT i + 1, x * 48271 % 2147483647 FROM n WHERE i < 60000)
INSERT INTO orders SELECT i, x % 8000 + 1, 'item ' || (x / 8000 % 1500), x % 9973, x / 7 % 365 FROM n;
CREATE INDEX orders_by_item ON orders(item);

SELECT city, count(*), sum(cents) FROM orders JOIN customers ON customers.id = customer
GROUP BY city ORDER BY 3 DESC, 1 LIMIT 5;
SELECT item, count(DISTINCT customer), max(cents) FROM orders GROUP BY item ORDER BY 2 DESC, 1 LIMIT 5;
SELECT count(*) FROM orders a JOIN orders b ON a.customer = b.customer AND a.day < b.day WHERE a.cents > b.cents;
SELECT count(*) FROM orders WHERE item LIKE '%1_3%' OR customer IN (SELECT id FROM customers WHERE name LIKE '%ab%');
SELECT max(total) FROM (SELECT sum(cents) OVER (PARTITION BY customer ORDER BY day, id) AS total FROM orders);

UPDATE orders SET cents = cents * 11 / 10, day = day + 1 WHERE day % 3 = 0;
DELETE FROM orders WHERE cents % 5 = 0;
SELECT count(*), sum(cents), sum(length(item)) FROM orders;
