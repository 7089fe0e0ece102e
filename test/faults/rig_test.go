package faults

import (
	"context"
	"net/http"
	"os/exec"
	"testing"
	"time"

	"github.com/doorbuster/doorbuster/internal/lib/sqlkind"
	"github.com/doorbuster/doorbuster/internal/testkit/testnode"
	"github.com/doorbuster/doorbuster/internal/testkit/testserver"
)

// rig is one ledger with its nodes and all that they stand on.
type rig struct {
	t        *testing.T
	database testserver.Database
	// sql is the primary, sqlName leads to it, and demoted was the primary before. They and commits are nil for SQLite.
	sql, demoted *testserver.SQLServer
	sqlName      *testserver.Name
	commits      *commitCutter
	redis        *testserver.Redis
	shop         *shop
	stripe       *provider
	nodes        []*node
	client       *http.Client
	rounds       uint64
}

// node is a `doorbuster serve` process. Each has its own way to the servers.
type node struct {
	*testserver.Process
	addr                string
	args                []string
	toDatabase, toRedis *testserver.Proxy
}

// publicURL is only named in checkouts. Nothing calls it.
const publicURL = "https://drop.example"

func startRig(t *testing.T, kind sqlkind.Kind, nodes int) *rig {
	r := &rig{t: t, shop: startShop(t), stripe: startProvider(t), client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: *underWay}}}
	t.Cleanup(r.client.CloseIdleConnections)
	r.redis = testserver.StartRedis(t, "--appendonly", "yes", "--appendfsync", "always", "--auto-aof-rewrite-percentage", "0")
	if kind == sqlkind.SQLite {
		r.database = testserver.NewDatabase(t, kind)
	} else {
		r.sql = testserver.StartSQLServer(t, kind)
		r.sqlName = testserver.StartName(t, r.sql.Addr)
		r.database, r.commits = r.sql.NewDatabase(t), startCommitCutter(t, r.sqlName.Addr)
	}
	var callbacks []string
	for range nodes {
		n, database := &node{addr: testserver.FreeAddr(), toRedis: testserver.StartProxy(t, r.redis.Addr)}, r.database
		if r.sql != nil {
			n.toDatabase = testserver.StartProxy(t, r.commits.addr)
			database.Addr = n.toDatabase.Addr
		}
		n.args = append(testnode.Flags(database), "--listen", n.addr, "--redis", "redis://"+n.toRedis.Addr,
			"--webhook-url", r.shop.url, "--log-level", "warn", "--public-url", publicURL, "--stripe-rate", "100")
		n.args = append(n.args, r.stripe.Flags()...)
		r.nodes, callbacks = append(r.nodes, n), append(callbacks, "http://"+n.addr+"/v1/providers/stripe/callback")
		r.start(n)
	}
	r.stripe.NotifyTo(callbacks...)
	return r
}

func (r *rig) start(n *node) {
	command := exec.Command(*binary, append([]string{"serve"}, n.args...)...)
	command.Env = []string{} // so that no DOORBUSTER_ variable leads it to a real server
	n.Process = testserver.StartProcess(r.t, command)
	must(r.t, n.Await(func() error {
		response, err := r.client.Get("http://" + n.addr + "/healthz")
		if err == nil {
			response.Body.Close()
		}
		return err
	}))
}

// version names the database, since the kind mysql may be MariaDB or MySQL itself.
func (r *rig) version() (version string) {
	db := r.database.Open(r.t)
	defer db.Close()
	must(r.t, db.QueryRow(map[sqlkind.Kind]string{
		sqlkind.SQLite: "SELECT sqlite_version()", sqlkind.PostgreSQL: "SHOW server_version", sqlkind.MySQL: "SELECT version()",
	}[r.database.Kind]).Scan(&version))
	return string(r.database.Kind) + " " + version
}

// compactRedis keeps the time that Redis needs to start from growing with the run.
func (r *rig) compactRedis() {
	ctx, client := context.Background(), r.redis.Client(r.t)
	must(r.t, client.BgRewriteAOF(ctx).Err())
	testserver.Eventually(r.t, time.Minute, "Redis rewrites its log", func() bool {
		return client.InfoMap(ctx, "persistence").Item("Persistence", "aof_rewrite_in_progress") == "0"
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
