package faults

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/doorbuster/doorbuster/internal/lib/sqlkind"
	"github.com/doorbuster/doorbuster/internal/testkit/testserver"
)

var (
	seed      = flag.Uint64("seed", 0, "seed of the faults and the requests; 0 draws one")
	length    = flag.Duration("length", 20*time.Second, "how long faults go on for each ledger, and at least until each kind has come once")
	databases = flag.String("database", "", "sqlite, postgres or mysql, or several with commas; the default is all")
	pace      = flag.Int("rate", 700, "requests a second for each ledger")
	underWay  = flag.Int("under-way", 256, "the most requests of the crowd that wait for an answer, for each ledger")
	dense     = flag.Bool("dense", false, "let three parts fail at once every time, and fewer of them for long")
	binary    = flag.String("binary", "", "the doorbuster to test; the default is built from this tree")
)

func TestMain(m *testing.M) {
	flag.Parse()
	if *seed == 0 {
		*seed = 1 + rand.Uint64N(1e9)
	}
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) error {
	if *pace < 1 || *underWay < 1 {
		return fmt.Errorf("-rate is %d and -under-way is %d, and both must be at least 1", *pace, *underWay)
	}
	if *binary == "" {
		dir, err := os.MkdirTemp("", "doorbuster-faults-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		*binary = filepath.Join(dir, "doorbuster")
		if out, err := exec.Command("go", "build", "-o", *binary, "../../cmd/doorbuster").CombinedOutput(); err != nil {
			return fmt.Errorf("build the server: %w\n%s", err, out)
		}
	}
	fmt.Println("seed", *seed)
	go keepTime()
	m.Run()
	return nil
}

// roundLength bounds the history that is kept in memory, and how late a violation is found.
const roundLength = 2 * time.Minute

func TestFaults(t *testing.T) { onEachLedger(t, torment) }

// onEachLedger runs the test side by side on those that -database names.
func onEachLedger(t *testing.T, test func(*testing.T, sqlkind.Kind)) {
	kinds := testserver.Kinds()
	if *databases != "" {
		kinds = nil
		for name := range strings.SplitSeq(*databases, ",") {
			kind := sqlkind.Kind(strings.TrimSpace(name))
			if !slices.Contains(testserver.Kinds(), kind) {
				t.Fatalf("-database has %q, which is not one of %v", name, testserver.Kinds())
			}
			kinds = append(kinds, kind)
		}
	}
	var ledgers sync.WaitGroup
	for _, kind := range kinds { // t.Parallel would run only as many as there are cores
		ledgers.Go(func() { t.Run(string(kind), func(t *testing.T) { test(t, kind) }) })
	}
	ledgers.Wait()
}

func torment(t *testing.T, kind sqlkind.Kind) {
	nodes := 3
	if kind == sqlkind.SQLite {
		nodes = 1
	}
	r := startRig(t, kind, nodes)
	faults, total := newSchedule(r), &tally{}
	ledger := r.version()
	defer func() { fmt.Printf("\n%s, seed %d\n%s%s\n", ledger, *seed, total, faults) }()
	for left := *length; left > 0 && !t.Failed(); {
		c, start := r.startCrowd(), now()
		for now()-start < min(left, roundLength) || !faults.dealtAll() {
			if !faults.step(c) {
				break
			}
		}
		left -= now() - start
		total.add(t, c.finish())
		t.Logf("at %v: %d operations so far", now().Round(time.Second), total.operations())
		r.compactRedis()
	}
}

// tally sums up the rounds of one ledger.
type tally struct {
	verdicts                            [3]int
	changes, events, duels, unsettled   int
	violations, rounds, excused, queued int
	waited, served, draws               int
	charges, refunds, deletions         int
	charged, paidBack                   int64
	blocks, erasures                    int
}

// maxShown keeps one cause with many effects from flooding the output.
const maxShown = 20

// add checks a round, and fails the test for each violation.
func (s *tally) add(t *testing.T, e *evidence) {
	t.Helper()
	found := e.violations
	for _, record := range e.sales {
		c := check(record)
		found = append(found, c.violations...)
		s.count(record.history)
		s.events, s.changes = s.events+len(record.feed), s.changes+c.changes
		s.excused, s.queued = s.excused+c.excused, s.queued+c.queued
		s.waited, s.served = s.waited+c.waited, s.served+c.served
		if c.drawn > 0 {
			s.draws++
		}
	}
	for _, duel := range e.duels {
		s.count(duel)
		violations, settled := linearize(duel)
		found, s.duels = append(found, violations...), s.duels+1
		if !settled {
			s.unsettled++
		}
	}
	for _, record := range e.paidSales {
		found = append(found, checkMoney(record)...)
		s.count(record.history)
		s.events += len(record.feed)
		for _, charge := range record.charges {
			s.charges, s.refunds = s.charges+1, s.refunds+len(charge.Refunds)
			s.charged, s.paidBack = s.charged+charge.Charged, s.paidBack+charge.Refunded
		}
	}
	for _, history := range e.lives {
		s.count(history)
		violations, deleted := checkLives(history)
		found, s.deletions = append(found, violations...), s.deletions+len(deleted)
	}
	if e.unpurged > 0 {
		found = append(found, violation{deletionsHold, fmt.Sprint(e.unpurged, " rows of deleted sales stay")})
	}
	for _, v := range found[:min(len(found), maxShown)] {
		t.Errorf("%s: %s", v.promise, v.text)
	}
	s.violations, s.rounds = s.violations+len(found), s.rounds+1
}

func (s *tally) count(history []op) {
	for _, o := range history {
		s.verdicts[o.verdict]++
		switch {
		case o.verdict == yes && o.verb == block:
			s.blocks++
		case o.verdict == yes && o.verb == erase:
			s.erasures++
		}
	}
}

func (s *tally) operations() int { return s.verdicts[yes] + s.verdicts[no] + s.verdicts[unknown] }

func (s *tally) String() string {
	operations := s.operations()
	return fmt.Sprintf("  violations  %d in %d rounds\n"+
		"  operations  %d: %d yes, %d no, %d unknown; %d (%d%%) changed the ledger\n"+
		"  events      %d, held against the webhooks\n"+
		"  queued      %d orders, of which %d were lost with both Redis's data and their node\n"+
		"  lines       %d orders waited, of which %d were served; %d draws recomputed\n"+
		"  Stripe      %d charges of %d cents; %d refunds, which paid back %d cents\n"+
		"  staff       %d buyers blocked, %d erased; %d sales deleted\n"+
		"  Porcupine   %d histories, %d of them not settled in time\n",
		s.violations, s.rounds, operations, s.verdicts[yes], s.verdicts[no], s.verdicts[unknown],
		s.changes, 100*s.changes/max(operations, 1), s.events, s.queued, s.excused, s.waited, s.served, s.draws,
		s.charges, s.charged, s.refunds, s.paidBack, s.blocks, s.erasures, s.deletions, s.duels, s.unsettled)
}
