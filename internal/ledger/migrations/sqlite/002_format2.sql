-- +goose Up
-- A running node of format 1 does not notice a migration. The three renamed columns shut it out.
-- format2.go then converts the events that come after unconverted, which is -1 when none is left.

ALTER TABLE doorbuster_webhook_lease RENAME COLUMN stamp TO lease_stamp;
ALTER TABLE doorbuster_ledger RENAME COLUMN id TO one;
ALTER TABLE doorbuster_ledger ADD COLUMN unconverted INTEGER NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_sales RENAME COLUMN stamp TO commit_stamp;
ALTER TABLE doorbuster_sales ADD COLUMN salt INTEGER NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_sales ADD COLUMN demo INTEGER NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_items ADD COLUMN ordered INTEGER NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_sales ADD COLUMN draw_state INTEGER NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_sales ADD COLUMN line TEXT;
ALTER TABLE doorbuster_sales ADD COLUMN offers_stamp INTEGER NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_sales ADD COLUMN blocks INTEGER NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_sales ADD COLUMN blocks_stamp INTEGER NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_items ADD COLUMN line BLOB;
ALTER TABLE doorbuster_items ADD COLUMN offer TEXT;
ALTER TABLE doorbuster_orders ADD COLUMN metadata TEXT;
ALTER TABLE doorbuster_orders ADD COLUMN joined INTEGER NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_orders ADD COLUMN line_place INTEGER NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_stock_changes ADD COLUMN release_at INTEGER NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_stock_changes ADD COLUMN called_off INTEGER NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_payments DROP COLUMN buyer;
ALTER TABLE doorbuster_sales ADD COLUMN paid INTEGER NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_sales ADD COLUMN refunded INTEGER NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_sales ADD COLUMN refund_due INTEGER NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_orders ADD COLUMN refunded_quantity INTEGER NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_orders ADD COLUMN fulfilled INTEGER NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_orders ADD COLUMN details TEXT;
ALTER TABLE doorbuster_payments ADD COLUMN extra_charge INTEGER NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_payments ADD COLUMN by_provider INTEGER NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_payments ADD COLUMN open_refund INTEGER NOT NULL DEFAULT 0;
ALTER TABLE doorbuster_payments ADD COLUMN refunds TEXT;

ALTER TABLE doorbuster_deadlines RENAME TO doorbuster_old_deadlines;
CREATE TABLE doorbuster_deadlines (
    sale        INTEGER NOT NULL,
    due         INTEGER NOT NULL,
    kind        INTEGER NOT NULL,
    first_order INTEGER NOT NULL,
    last_order  INTEGER NOT NULL,
    PRIMARY KEY (sale, due, kind, first_order)
) WITHOUT ROWID;
INSERT INTO doorbuster_deadlines SELECT sale, due, 0, first_order, last_order FROM doorbuster_old_deadlines;
DROP TABLE doorbuster_old_deadlines;
CREATE INDEX doorbuster_deadlines_due ON doorbuster_deadlines (due);

-- Only a buyer with several orders in a sale has rows in these two, so a first order writes neither.
CREATE TABLE doorbuster_buyers (
    sale       INTEGER NOT NULL,
    buyer_hash INTEGER NOT NULL,
    sku        TEXT NOT NULL,
    orders     INTEGER NOT NULL,
    rejected   INTEGER NOT NULL,
    units      INTEGER NOT NULL,
    waiting    INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (sale, buyer_hash, sku)
) WITHOUT ROWID;
CREATE TABLE doorbuster_buyer_orders (
    sale       INTEGER NOT NULL,
    buyer_hash INTEGER NOT NULL,
    number     INTEGER NOT NULL,
    state      INTEGER NOT NULL,
    PRIMARY KEY (sale, buyer_hash, number)
) WITHOUT ROWID;
CREATE INDEX doorbuster_buyer_orders_state ON doorbuster_buyer_orders (sale, buyer_hash, state, number);
INSERT INTO doorbuster_buyer_orders (sale, buyer_hash, number, state)
    SELECT o.sale, o.buyer_hash, o.place & 68719476735, o.state
    FROM (SELECT sale, buyer_hash FROM doorbuster_orders GROUP BY sale, buyer_hash HAVING count(*) > 1) b
    CROSS JOIN doorbuster_orders o ON o.sale = b.sale AND o.buyer_hash = b.buyer_hash;
INSERT INTO doorbuster_buyers (sale, buyer_hash, sku, orders, rejected, units)
    SELECT b.sale, b.buyer_hash, o.sku, count(*), SUM(CASE WHEN o.state = 7 THEN 1 ELSE 0 END), SUM(CASE WHEN o.state IN (2, 3) THEN o.quantity ELSE 0 END)
    FROM doorbuster_buyer_orders b CROSS JOIN doorbuster_orders o ON o.place = b.sale * 68719476736 + b.number
    GROUP BY b.sale, b.buyer_hash, o.sku;

-- line.go and draw.go say how these three are packed.
CREATE TABLE doorbuster_queues (
    sale      INTEGER NOT NULL,
    sku       TEXT NOT NULL,
    quantity  INTEGER NOT NULL,
    last_rank INTEGER NOT NULL,
    entries   BLOB NOT NULL,
    PRIMARY KEY (sale, sku, quantity, last_rank)
);
CREATE TABLE doorbuster_draw_places (
    chunk  INTEGER PRIMARY KEY,
    places BLOB NOT NULL
);
CREATE TABLE doorbuster_draw_lists (
    place INTEGER PRIMARY KEY,
    part  BLOB NOT NULL
);

-- Work for a provider or a mail server. place has the number of an order, a payment or an event.
CREATE TABLE doorbuster_calls (
    place      INTEGER NOT NULL,
    kind       INTEGER NOT NULL,
    buyer_hash INTEGER NOT NULL,
    key_hash   INTEGER NOT NULL,
    event      INTEGER NOT NULL,
    amount     INTEGER NOT NULL,
    due        INTEGER NOT NULL,
    since      INTEGER NOT NULL,
    stamp      INTEGER NOT NULL,
    PRIMARY KEY (place, kind)
) WITHOUT ROWID;
CREATE INDEX doorbuster_calls_due ON doorbuster_calls (kind, due);
CREATE TABLE doorbuster_call_leases (
    kind    INTEGER PRIMARY KEY,
    holder  INTEGER NOT NULL,
    expires INTEGER NOT NULL
);
INSERT INTO doorbuster_call_leases VALUES (1, 0, 0), (2, 0, 0), (3, 0, 0);

-- The currency is looked for as text, so that settings which are not JSON fail no other sale.
UPDATE doorbuster_sales SET
    paid = (SELECT COALESCE(SUM(amount), 0) FROM doorbuster_payments WHERE place BETWEEN number << 36 AND (number << 36) + 68719476735
        AND outcome IN (1, 4) AND reason = ''),
    refunded = (SELECT COALESCE(SUM(amount), 0) FROM doorbuster_payments WHERE place BETWEEN number << 36 AND (number << 36) + 68719476735
        AND outcome = 4 AND reason = ''),
    refund_due = (SELECT COALESCE(SUM(amount), 0) FROM doorbuster_payments WHERE place BETWEEN number << 36 AND (number << 36) + 68719476735
        AND outcome = 3 AND instr(settings, '"currency":"' || currency || '"') > 0)
    WHERE payments > 0;

-- A lifted block stays, without its buyer's id. place changes with the block's number.
CREATE TABLE doorbuster_blocks (
    sale          INTEGER NOT NULL,
    buyer_hash    INTEGER NOT NULL,
    place         INTEGER NOT NULL,
    in_force      INTEGER NOT NULL,
    created_at    INTEGER NOT NULL,
    orders_before INTEGER NOT NULL,
    buyer         TEXT NOT NULL,
    PRIMARY KEY (sale, buyer_hash)
) WITHOUT ROWID;
CREATE INDEX doorbuster_blocks_place ON doorbuster_blocks (place);

-- A revoked key stays, because its name is used once.
CREATE TABLE doorbuster_keys (
    number     INTEGER PRIMARY KEY,
    name       TEXT NOT NULL UNIQUE,
    role       TEXT NOT NULL,
    hash       TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    revoked_at INTEGER NOT NULL
);

UPDATE doorbuster_sales SET demo = 1
    WHERE id = 'demo' AND EXISTS (SELECT 1 FROM doorbuster_items WHERE place = number << 36 AND sku = 'doorbuster-demo');
UPDATE doorbuster_items SET ordered = 1 WHERE (place >> 36, sku) IN (SELECT DISTINCT sale, sku FROM doorbuster_orders);

-- A deleted sale, until purge.go has removed its rows from the other tables.
CREATE TABLE doorbuster_deleted (
    number        INTEGER PRIMARY KEY,
    id            TEXT NOT NULL,
    salt          INTEGER NOT NULL,
    deleted_at    INTEGER NOT NULL,
    due           INTEGER NOT NULL,
    claimed_until INTEGER NOT NULL,
    stamp         INTEGER NOT NULL
);
CREATE INDEX doorbuster_deleted_at ON doorbuster_deleted (deleted_at);
