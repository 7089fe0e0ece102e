package ledger

import (
	"net/url"
	"testing"

	"github.com/doorbuster/doorbuster/internal/lib/sqlkind"
	"github.com/doorbuster/doorbuster/internal/testkit/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

func TestStatementsStayPreparedExceptBehindAPooler(t *testing.T) {
	t.Parallel()
	direct := testserver.NewDatabase(t, sqlkind.PostgreSQL)
	for address, want := range map[string]bool{direct.URL(): true, testserver.StartPgBouncer(t, direct, 1).URL(): false} {
		u, err := url.Parse(address)
		if err != nil {
			t.Fatal(err)
		}
		source, err := postgresSource(u)
		if err != nil {
			t.Fatal(err)
		}
		db, prepared := source.open(), false
		t.Cleanup(func() { db.Close() })
		if err := db.QueryRow("SELECT count(*) > $1 FROM pg_prepared_statements", 0).Scan(&prepared); err != nil || prepared != want {
			t.Errorf("at %s, prepared is %t, want %t: %v", u.Host, prepared, want, err)
		}
	}
}
