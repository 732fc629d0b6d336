-- SPDX-License-Identifier: GPL-2.0
-- Inserts, indexing, joins, grouping, sorting, updates and text search.
CREATE TABLE customers(id INTEGER PRIMARY KEY, name TEXT, region INTEGER);
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER, amount REAL, note TEXT);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 10000)
INSERT INTO customers SELECT i, printf('customer %d', i * 7919 % 10007), i % 50 FROM n;
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)
INSERT INTO orders SELECT i, i * 104729 % 10000 + 1, i % 997 / 3.0, hex(i * i) FROM n;
CREATE INDEX by_customer ON orders(customer);
CREATE INDEX by_name ON customers(name);
SELECT region, count(*), sum(amount) FROM customers c JOIN orders o ON o.customer = c.id
GROUP BY region ORDER BY 3 DESC LIMIT 3;
SELECT count(DISTINCT note) FROM orders WHERE note LIKE '%3132%';
UPDATE orders SET amount = amount * 2, customer = customer % 5000 + 1 WHERE id % 3 = 0;
DELETE FROM orders WHERE id % 7 = 0;
SELECT name, (SELECT max(amount) FROM orders WHERE customer = c.id) AS most
FROM customers c ORDER BY most DESC, name LIMIT 3;
