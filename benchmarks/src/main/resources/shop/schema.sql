CREATE TABLE products (
  id      BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  name    VARCHAR(80) NOT NULL,
  cents   INT NOT NULL,
  queries BIGINT NOT NULL DEFAULT 0
);

CREATE SEQUENCE order_ids;

CREATE TABLE orders (
  id          BIGINT PRIMARY KEY,
  customer    UUID NOT NULL,
  product     VARCHAR(80) NOT NULL,
  cents       INT NOT NULL,
  pay_by      TIMESTAMP WITH TIME ZONE NOT NULL,
  status      VARCHAR(10) NOT NULL DEFAULT 'UNPAID',
  late_millis BIGINT
);

CREATE INDEX ON orders (customer);

INSERT INTO products (name, cents) VALUES
  ('Cast-iron fire pit', 8900), ('Birch kindling', 650), ('Long matches', 320),
  ('Leather bellows', 3400), ('Flint and steel', 1850), ('Storm lantern', 2700),
  ('Beeswax candles', 1200), ('Copper kettle', 5600), ('Log carrier', 2950),
  ('Hearth brush', 1400), ('Toasting fork', 990), ('Wool blanket', 7200);
