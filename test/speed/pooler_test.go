package speed

import (
	"testing"

	"github.com/doorbuster/doorbuster/internal/lib/sqlkind"
	"github.com/doorbuster/doorbuster/internal/testkit/testserver"
	"github.com/doorbuster/doorbuster/internal/tools/crowd"
)

// What it costs on PostgreSQL to do without named prepared statements, and what PgBouncer adds.
func BenchmarkPooler(b *testing.B) {
	newDatabase := func(b *testing.B) testserver.Database { return testserver.NewDatabase(b, sqlkind.PostgreSQL) }
	for _, way := range []struct {
		name string
		url  func(*testing.B) string
	}{
		{"direct", func(b *testing.B) string { return newDatabase(b).URL() }},
		{"unprepared", func(b *testing.B) string { return newDatabase(b).URL() + "&default_query_exec_mode=cache_describe" }},
		{"pgbouncer", func(b *testing.B) string { return testserver.StartPgBouncer(b, newDatabase(b), 20).URL() }},
	} {
		b.Run(way.name, func(b *testing.B) {
			n := start(b, "serve", "--database="+way.url(b), "--admin-key", adminKey, "--buyer-secret", buyerSecret, "--listen")
			medians(b, func() figures {
				winners := n.rush(crowd.Rush{Sale: n.sale(ample, direct), Buyers: perRound()}, "201")
				losers := n.rush(crowd.Rush{Sale: n.sale(0, direct), Buyers: perRound()}, "409 sold_out")
				lone := n.rush(crowd.Rush{Route: crowd.Route{Connections: 1}, Sale: n.sale(ample, direct), Buyers: sized(500, 20)}, "201")
				return figures{"winners/s": winners.PerSecond(), "losers/s": losers.PerSecond(), "order-ms": ms(lone.P50)}
			})
		})
	}
}
