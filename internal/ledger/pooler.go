package ledger

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"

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
	ctx, cancel := context.WithTimeout(ctx, connectLimit) // the driver's limit has ended with the login
	defer cancel()
	results, err := conn.Exec(ctx, fmt.Sprint("SELECT 1 WHERE pg_backend_pid() = ", conn.PID())).ReadAll()
	if err == nil && (len(results) == 0 || len(results[0].Rows) == 0) {
		return errPooled
	}
	return err
}
