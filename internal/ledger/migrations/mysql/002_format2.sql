-- +goose NO TRANSACTION
-- +goose Up
-- A running node of format 1 does not notice a migration. The three renamed columns shut it out.
-- format2.go then converts the events that come after unconverted, which is -1 when none is left.
-- MySQL cannot roll DDL back, so each step can run again: an ALTER first looks whether it was done.

SET @alter = IF(EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE()
    AND table_name = 'doorbuster_webhook_lease' AND column_name = 'lease_stamp'), 'DO 0',
    'ALTER TABLE doorbuster_webhook_lease CHANGE stamp lease_stamp BIGINT NOT NULL');
PREPARE step FROM @alter;
EXECUTE step;

SET @alter = IF(EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE()
    AND table_name = 'doorbuster_ledger' AND column_name = 'one'), 'DO 0',
    'ALTER TABLE doorbuster_ledger CHANGE id one INTEGER NOT NULL, ADD unconverted BIGINT NOT NULL DEFAULT 0');
PREPARE step FROM @alter;
EXECUTE step;

SET @alter = IF(EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE()
    AND table_name = 'doorbuster_sales' AND column_name = 'salt'), 'DO 0',
    'ALTER TABLE doorbuster_sales CHANGE stamp commit_stamp BIGINT NOT NULL, ADD salt BIGINT NOT NULL DEFAULT 0, ADD demo TINYINT NOT NULL DEFAULT 0,
        ADD draw_state TINYINT NOT NULL DEFAULT 0, ADD line BLOB, ADD offers_stamp BIGINT NOT NULL DEFAULT 0,
        ADD blocks BIGINT NOT NULL DEFAULT 0, ADD blocks_stamp BIGINT NOT NULL DEFAULT 0,
        ADD paid BIGINT NOT NULL DEFAULT 0, ADD refunded BIGINT NOT NULL DEFAULT 0, ADD refund_due BIGINT NOT NULL DEFAULT 0');
PREPARE step FROM @alter;
EXECUTE step;

SET @alter = IF(EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE()
    AND table_name = 'doorbuster_items' AND column_name = 'ordered'), 'DO 0',
    'ALTER TABLE doorbuster_items ADD ordered TINYINT NOT NULL DEFAULT 0, ADD line MEDIUMBLOB, ADD offer MEDIUMBLOB');
PREPARE step FROM @alter;
EXECUTE step;

SET @alter = IF(EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE()
    AND table_name = 'doorbuster_deadlines' AND column_name = 'kind'), 'DO 0',
    'ALTER TABLE doorbuster_deadlines ADD kind TINYINT NOT NULL DEFAULT 0, DROP PRIMARY KEY, ADD PRIMARY KEY (sale, due, kind, first_order)');
PREPARE step FROM @alter;
EXECUTE step;

SET @alter = IF(EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE()
    AND table_name = 'doorbuster_payments' AND column_name = 'buyer'),
    'ALTER TABLE doorbuster_payments DROP buyer,
        ADD extra_charge BIGINT NOT NULL DEFAULT 0, ADD by_provider SMALLINT NOT NULL DEFAULT 0,
        ADD open_refund SMALLINT NOT NULL DEFAULT 0, ADD refunds MEDIUMBLOB', 'DO 0');
PREPARE step FROM @alter;
EXECUTE step;

SET @alter = IF(EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE()
    AND table_name = 'doorbuster_orders' AND column_name = 'joined'), 'DO 0',
    'ALTER TABLE doorbuster_orders MODIFY history BLOB NOT NULL, ADD joined TINYINT NOT NULL DEFAULT 0, ADD line_place BIGINT NOT NULL DEFAULT 0,
        ADD metadata BLOB, ADD refunded_quantity SMALLINT NOT NULL DEFAULT 0, ADD fulfilled SMALLINT NOT NULL DEFAULT 0, ADD details MEDIUMBLOB');
PREPARE step FROM @alter;
EXECUTE step;

SET @alter = IF(EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE()
    AND table_name = 'doorbuster_stock_changes' AND column_name = 'release_at'), 'DO 0',
    'ALTER TABLE doorbuster_stock_changes ADD release_at BIGINT NOT NULL DEFAULT 0, ADD called_off TINYINT NOT NULL DEFAULT 0');
PREPARE step FROM @alter;
EXECUTE step;

-- Only a buyer with several orders in a sale has rows in these two, so a first order writes neither.
CREATE TABLE IF NOT EXISTS doorbuster_buyers (
    sale       BIGINT NOT NULL,
    buyer_hash BIGINT NOT NULL,
    sku        VARBINARY(64) NOT NULL,
    orders     BIGINT NOT NULL,
    rejected   BIGINT NOT NULL,
    units      BIGINT NOT NULL,
    waiting    BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (sale, buyer_hash, sku)
) ENGINE = InnoDB;
CREATE TABLE IF NOT EXISTS doorbuster_buyer_orders (
    sale       BIGINT NOT NULL,
    buyer_hash BIGINT NOT NULL,
    number     BIGINT NOT NULL,
    state      TINYINT NOT NULL,
    PRIMARY KEY (sale, buyer_hash, number),
    KEY doorbuster_buyer_orders_state (sale, buyer_hash, state, number)
) ENGINE = InnoDB;
INSERT IGNORE INTO doorbuster_buyer_orders (sale, buyer_hash, number, state)
    SELECT o.sale, o.buyer_hash, o.place & 68719476735, o.state
    FROM (SELECT sale, buyer_hash FROM doorbuster_orders GROUP BY sale, buyer_hash HAVING count(*) > 1) b
    STRAIGHT_JOIN doorbuster_orders o ON o.sale = b.sale AND o.buyer_hash = b.buyer_hash;
INSERT IGNORE INTO doorbuster_buyers (sale, buyer_hash, sku, orders, rejected, units)
    SELECT b.sale, b.buyer_hash, o.sku, count(*), SUM(CASE WHEN o.state = 7 THEN 1 ELSE 0 END), SUM(CASE WHEN o.state IN (2, 3) THEN o.quantity ELSE 0 END)
    FROM doorbuster_buyer_orders b STRAIGHT_JOIN doorbuster_orders o ON o.place = b.sale * 68719476736 + b.number
    GROUP BY b.sale, b.buyer_hash, o.sku;

-- line.go and draw.go say how these three are packed.
CREATE TABLE IF NOT EXISTS doorbuster_queues (
    sale      BIGINT NOT NULL,
    sku       VARBINARY(64) NOT NULL,
    quantity  BIGINT NOT NULL,
    last_rank BIGINT NOT NULL,
    entries   MEDIUMBLOB NOT NULL,
    PRIMARY KEY (sale, sku, quantity, last_rank)
) ENGINE = InnoDB;
CREATE TABLE IF NOT EXISTS doorbuster_draw_places (
    chunk  BIGINT PRIMARY KEY,
    places MEDIUMBLOB NOT NULL
) ENGINE = InnoDB;
CREATE TABLE IF NOT EXISTS doorbuster_draw_lists (
    place BIGINT PRIMARY KEY,
    part  MEDIUMBLOB NOT NULL
) ENGINE = InnoDB;

-- Work for a provider or a mail server. place has the number of an order, a payment or an event.
CREATE TABLE IF NOT EXISTS doorbuster_calls (
    place      BIGINT NOT NULL,
    kind       SMALLINT NOT NULL,
    buyer_hash BIGINT NOT NULL,
    key_hash   BIGINT NOT NULL,
    event      SMALLINT NOT NULL,
    amount     BIGINT NOT NULL,
    due        BIGINT NOT NULL,
    since      BIGINT NOT NULL,
    stamp      BIGINT NOT NULL,
    PRIMARY KEY (place, kind),
    KEY doorbuster_calls_due (kind, due)
) ENGINE = InnoDB;
CREATE TABLE IF NOT EXISTS doorbuster_call_leases (
    kind    SMALLINT PRIMARY KEY,
    holder  BIGINT NOT NULL,
    expires BIGINT NOT NULL
) ENGINE = InnoDB;
INSERT IGNORE INTO doorbuster_call_leases VALUES (1, 0, 0), (2, 0, 0), (3, 0, 0);

-- The currency is looked for as text, so that settings which are not JSON fail no other sale.
UPDATE doorbuster_sales SET
    paid = (SELECT COALESCE(SUM(amount), 0) FROM doorbuster_payments WHERE place BETWEEN number << 36 AND (number << 36) + 68719476735
        AND outcome IN (1, 4) AND reason = ''),
    refunded = (SELECT COALESCE(SUM(amount), 0) FROM doorbuster_payments WHERE place BETWEEN number << 36 AND (number << 36) + 68719476735
        AND outcome = 4 AND reason = ''),
    refund_due = (SELECT COALESCE(SUM(amount), 0) FROM doorbuster_payments WHERE place BETWEEN number << 36 AND (number << 36) + 68719476735
        AND outcome = 3 AND INSTR(CAST(settings AS BINARY), CONCAT('"currency":"', currency, '"')) > 0)
    WHERE payments > 0;

-- A lifted block stays, without its buyer's id. place changes with the block's number.
CREATE TABLE IF NOT EXISTS doorbuster_blocks (
    sale          BIGINT NOT NULL,
    buyer_hash    BIGINT NOT NULL,
    place         BIGINT NOT NULL,
    in_force      TINYINT NOT NULL,
    created_at    BIGINT NOT NULL,
    orders_before BIGINT NOT NULL,
    buyer         VARBINARY(255) NOT NULL,
    PRIMARY KEY (sale, buyer_hash),
    KEY doorbuster_blocks_place (place)
) ENGINE = InnoDB;

-- A revoked key stays, because its name is used once.
CREATE TABLE IF NOT EXISTS doorbuster_keys (
    number     BIGINT PRIMARY KEY,
    name       VARBINARY(64) NOT NULL UNIQUE,
    role       VARBINARY(64) NOT NULL,
    hash       VARBINARY(64) NOT NULL,
    created_at BIGINT NOT NULL,
    revoked_at BIGINT NOT NULL
) ENGINE = InnoDB;

UPDATE doorbuster_sales SET demo = 1
    WHERE id = 'demo' AND EXISTS (SELECT 1 FROM doorbuster_items WHERE place = number << 36 AND sku = 'doorbuster-demo');
UPDATE doorbuster_items i JOIN (SELECT DISTINCT sale, sku FROM doorbuster_orders) o ON o.sale = i.place >> 36 AND o.sku = i.sku
    SET i.ordered = 1;

-- A deleted sale, until purge.go has removed its rows from the other tables.
CREATE TABLE IF NOT EXISTS doorbuster_deleted (
    number        BIGINT PRIMARY KEY,
    id            VARBINARY(64) NOT NULL,
    salt          BIGINT NOT NULL,
    deleted_at    BIGINT NOT NULL,
    due           BIGINT NOT NULL,
    claimed_until BIGINT NOT NULL,
    stamp         BIGINT NOT NULL,
    KEY doorbuster_deleted_at (deleted_at)
) ENGINE = InnoDB;
