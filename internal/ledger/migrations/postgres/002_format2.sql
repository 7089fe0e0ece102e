-- +goose Up
-- A running node of format 1 does not notice a migration. The three renamed columns shut it out.
-- format2.go then converts the events that come after unconverted, which is -1 when none is left.

SET LOCAL statement_timeout = 0;
ALTER TABLE doorbuster_webhook_lease RENAME COLUMN stamp TO lease_stamp;
ALTER TABLE doorbuster_ledger RENAME COLUMN id TO one;
ALTER TABLE doorbuster_ledger ADD COLUMN unconverted BIGINT NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_sales RENAME COLUMN stamp TO commit_stamp;
ALTER TABLE doorbuster_sales ADD COLUMN salt BIGINT NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_sales ADD COLUMN demo SMALLINT NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_items ADD COLUMN ordered SMALLINT NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_sales ADD COLUMN draw_state SMALLINT NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_sales ADD COLUMN line TEXT;
ALTER TABLE doorbuster_sales ADD COLUMN offers_stamp BIGINT NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_sales ADD COLUMN blocks BIGINT NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_sales ADD COLUMN blocks_stamp BIGINT NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_items ADD COLUMN line BYTEA;
ALTER TABLE doorbuster_items ADD COLUMN offer TEXT;
ALTER TABLE doorbuster_orders ADD COLUMN metadata TEXT;
ALTER TABLE doorbuster_orders ADD COLUMN joined SMALLINT NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_orders ADD COLUMN line_place BIGINT NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_stock_changes ADD COLUMN release_at BIGINT NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_stock_changes ADD COLUMN called_off SMALLINT NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_payments DROP COLUMN buyer;
ALTER TABLE doorbuster_sales ADD COLUMN paid BIGINT NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_sales ADD COLUMN refunded BIGINT NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_sales ADD COLUMN refund_due BIGINT NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_orders ADD COLUMN refunded_quantity SMALLINT NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_orders ADD COLUMN fulfilled SMALLINT NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_orders ADD COLUMN details TEXT;
ALTER TABLE doorbuster_payments ADD COLUMN extra_charge BIGINT NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_payments ADD COLUMN by_provider SMALLINT NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_payments ADD COLUMN open_refund SMALLINT NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_payments ADD COLUMN refunds TEXT;
ALTER TABLE doorbuster_deadlines ADD COLUMN kind SMALLINT NOT NULL DEFAULT 0,
    DROP CONSTRAINT doorbuster_deadlines_pkey, ADD PRIMARY KEY (sale, due, kind, first_order);

-- Only a buyer with several orders in a sale has rows in these two, so a first order writes neither.
CREATE TABLE doorbuster_buyers (
    sale       BIGINT NOT NULL,
    buyer_hash BIGINT NOT NULL,
    sku        TEXT COLLATE "C" NOT NULL,
    orders     BIGINT NOT NULL,
    rejected   BIGINT NOT NULL,
    units      BIGINT NOT NULL,
    waiting    BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (sale, buyer_hash, sku)
);
CREATE TABLE doorbuster_buyer_orders (
    sale       BIGINT NOT NULL,
    buyer_hash BIGINT NOT NULL,
    number     BIGINT NOT NULL,
    state      SMALLINT NOT NULL,
    PRIMARY KEY (sale, buyer_hash, number)
);
CREATE INDEX doorbuster_buyer_orders_state ON doorbuster_buyer_orders (sale, buyer_hash, state, number);
INSERT INTO doorbuster_buyer_orders (sale, buyer_hash, number, state)
    SELECT o.sale, o.buyer_hash, o.place & 68719476735, o.state
    FROM (SELECT sale, buyer_hash FROM doorbuster_orders GROUP BY sale, buyer_hash HAVING count(*) > 1) b
    JOIN doorbuster_orders o ON o.sale = b.sale AND o.buyer_hash = b.buyer_hash;
INSERT INTO doorbuster_buyers (sale, buyer_hash, sku, orders, rejected, units)
    SELECT b.sale, b.buyer_hash, o.sku, count(*), SUM(CASE WHEN o.state = 7 THEN 1 ELSE 0 END), SUM(CASE WHEN o.state IN (2, 3) THEN o.quantity ELSE 0 END)
    FROM doorbuster_buyer_orders b JOIN doorbuster_orders o ON o.place = b.sale * 68719476736 + b.number
    GROUP BY b.sale, b.buyer_hash, o.sku;

-- line.go and draw.go say how these three are packed.
CREATE TABLE doorbuster_queues (
    sale      BIGINT NOT NULL,
    sku       TEXT COLLATE "C" NOT NULL,
    quantity  BIGINT NOT NULL,
    last_rank BIGINT NOT NULL,
    entries   BYTEA NOT NULL,
    PRIMARY KEY (sale, sku, quantity, last_rank)
);
CREATE TABLE doorbuster_draw_places (
    chunk  BIGINT PRIMARY KEY,
    places BYTEA NOT NULL
);
CREATE TABLE doorbuster_draw_lists (
    place BIGINT PRIMARY KEY,
    part  BYTEA NOT NULL
);
ALTER TABLE doorbuster_draw_lists ALTER part SET STORAGE EXTERNAL;

-- Work for a provider or a mail server. place has the number of an order, a payment or an event.
CREATE TABLE doorbuster_calls (
    place      BIGINT NOT NULL,
    kind       SMALLINT NOT NULL,
    buyer_hash BIGINT NOT NULL,
    key_hash   BIGINT NOT NULL,
    event      SMALLINT NOT NULL,
    amount     BIGINT NOT NULL,
    due        BIGINT NOT NULL,
    since      BIGINT NOT NULL,
    stamp      BIGINT NOT NULL,
    PRIMARY KEY (place, kind)
);
CREATE INDEX doorbuster_calls_due ON doorbuster_calls (kind, due);
CREATE TABLE doorbuster_call_leases (
    kind    SMALLINT PRIMARY KEY,
    holder  BIGINT NOT NULL,
    expires BIGINT NOT NULL
);
INSERT INTO doorbuster_call_leases VALUES (1, 0, 0), (2, 0, 0), (3, 0, 0);

-- The currency is looked for as text, so that settings which are not JSON fail no other sale.
UPDATE doorbuster_sales SET
    paid = (SELECT COALESCE(SUM(amount), 0) FROM doorbuster_payments WHERE place BETWEEN number << 36 AND (number << 36) + 68719476735
        AND outcome IN (1, 4) AND reason = ''),
    refunded = (SELECT COALESCE(SUM(amount), 0) FROM doorbuster_payments WHERE place BETWEEN number << 36 AND (number << 36) + 68719476735
        AND outcome = 4 AND reason = ''),
    refund_due = (SELECT COALESCE(SUM(amount), 0) FROM doorbuster_payments WHERE place BETWEEN number << 36 AND (number << 36) + 68719476735
        AND outcome = 3 AND strpos(settings, '"currency":"' || currency || '"') > 0)
    WHERE payments > 0;

-- A lifted block stays, without its buyer's id. place changes with the block's number.
CREATE TABLE doorbuster_blocks (
    sale          BIGINT NOT NULL,
    buyer_hash    BIGINT NOT NULL,
    place         BIGINT NOT NULL,
    in_force      SMALLINT NOT NULL,
    created_at    BIGINT NOT NULL,
    orders_before BIGINT NOT NULL,
    buyer         TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (sale, buyer_hash)
);
CREATE INDEX doorbuster_blocks_place ON doorbuster_blocks (place);

-- A revoked key stays, because its name is used once.
CREATE TABLE doorbuster_keys (
    number     BIGINT PRIMARY KEY,
    name       TEXT COLLATE "C" NOT NULL UNIQUE,
    role       TEXT COLLATE "C" NOT NULL,
    hash       TEXT COLLATE "C" NOT NULL,
    created_at BIGINT NOT NULL,
    revoked_at BIGINT NOT NULL
);

UPDATE doorbuster_sales SET demo = 1
    WHERE id = 'demo' AND EXISTS (SELECT 1 FROM doorbuster_items WHERE place = number << 36 AND sku = 'doorbuster-demo');
UPDATE doorbuster_items SET ordered = 1 WHERE (place >> 36, sku) IN (SELECT DISTINCT sale, sku FROM doorbuster_orders);

-- A deleted sale, until purge.go has removed its rows from the other tables.
CREATE TABLE doorbuster_deleted (
    number        BIGINT PRIMARY KEY,
    id            TEXT COLLATE "C" NOT NULL,
    salt          BIGINT NOT NULL,
    deleted_at    BIGINT NOT NULL,
    due           BIGINT NOT NULL,
    claimed_until BIGINT NOT NULL,
    stamp         BIGINT NOT NULL
);
CREATE INDEX doorbuster_deleted_at ON doorbuster_deleted (deleted_at);
