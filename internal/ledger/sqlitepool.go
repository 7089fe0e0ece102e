package ledger

import (
	"context"
	"database/sql"
)

// sqliteReaders is small because each has a page cache and none waits for a network.
const sqliteReaders = 4

// sqliteWriterSetup sizes the only writer. The cache is small, since SQLite goes through all of it
// after a commit that has split pages. A long log lets a checkpoint write each of the id index's
// scattered pages once, not once per batch.
const sqliteWriterSetup = "PRAGMA cache_size = -16384; PRAGMA wal_autocheckpoint = 16384; PRAGMA journal_size_limit = 134217728"

// sqlitePool hands its connections out in turn, each with its prepared statements.
type sqlitePool struct {
	db     *sql.DB
	writes bool
	idle   chan *sqliteSession
}

func newSQLitePool(db *sql.DB, size int, writes bool) pool {
	size = min(size, sqliteReaders)
	if writes {
		size = 1
	}
	p := &sqlitePool{db: db, writes: writes, idle: make(chan *sqliteSession, size)}
	for range size {
		p.idle <- &sqliteSession{pool: p}
	}
	return p
}

func (p *sqlitePool) acquire(ctx context.Context) (session, error) {
	select {
	case s := <-p.idle:
		if s.conn == nil {
			if err := s.connect(ctx); err != nil {
				s.release(true)
				return nil, err
			}
		}
		return s, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p *sqlitePool) close() error {
	for range cap(p.idle) {
		(<-p.idle).release(true)
	}
	return p.db.Close()
}

type sqliteSession struct {
	pool *sqlitePool
	conn *sql.Conn
	// prepared is bounded, because no SQL text varies with its input.
	prepared map[string]*sql.Stmt
}

func (s *sqliteSession) connect(ctx context.Context) (err error) {
	if s.conn, err = s.pool.db.Conn(ctx); err == nil && s.pool.writes {
		_, err = s.conn.ExecContext(ctx, sqliteWriterSetup)
	}
	s.prepared = map[string]*sql.Stmt{}
	return err
}

func (s *sqliteSession) send(ctx context.Context, statements []statement) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// The driver starts a goroutine for each statement that can be cancelled. These are short.
	ctx = context.Background()
	for _, one := range statements {
		if err := s.run(ctx, one); err != nil {
			return err
		}
	}
	return nil
}

func (s *sqliteSession) run(ctx context.Context, one statement) (err error) {
	prepared := s.prepared[one.sql]
	if prepared == nil {
		if prepared, err = s.conn.PrepareContext(ctx, one.sql); err != nil {
			return err
		}
		s.prepared[one.sql] = prepared
	}
	if one.row == nil {
		_, err = prepared.ExecContext(ctx, one.args...)
		return err
	}
	found, err := prepared.QueryContext(ctx, one.args...)
	if err != nil {
		return err
	}
	defer found.Close()
	return eachRow(found, one.row)
}

func (s *sqliteSession) release(broken bool) {
	if broken && s.conn != nil {
		for _, prepared := range s.prepared {
			prepared.Close()
		}
		discard(s.conn)
		s.conn.Close()
		s.conn = nil
	}
	s.pool.idle <- s
}
