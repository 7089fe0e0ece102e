package ledger

import (
	"context"
	"database/sql/driver"
	"errors"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

var errPooled = errors.New("the connection leads through a pooler")

// postgresConnector keeps statements prepared, which nearly halves a small batch's time under the
// sale's lock. Behind a pooler they get no names, since one would stay on a session that others use.
type postgresConnector struct {
	driver.Connector
	pooled driver.Connector
}

func newPostgresConnector(config *pgx.ConnConfig) driver.Connector {
	if config.DefaultQueryExecMode != pgx.QueryExecModeCacheStatement {
		return stdlib.GetConnector(*config)
	}
	direct, pooled := *config, *config
	direct.AfterConnect, pooled.DefaultQueryExecMode = requireOwnSession, pgx.QueryExecModeCacheDescribe
	return postgresConnector{stdlib.GetConnector(direct), stdlib.GetConnector(pooled)}
}

func (c postgresConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if errors.Is(err, errPooled) {
		return c.pooled.Connect(ctx)
	}
	return conn, err
}

// requireOwnSession returns errPooled unless the server's process is the one that the greeting
// named. A pooler makes that number up, as it has no one session to name.
func requireOwnSession(ctx context.Context, conn *pgconn.PgConn) error {
	results, err := conn.Exec(ctx, "SELECT pg_backend_pid()").ReadAll()
	if err == nil && string(results[0].Rows[0][0]) != strconv.FormatUint(uint64(conn.PID()), 10) {
		return errPooled
	}
	return err
}
