package guard

import (
	"context"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// How long a connection may wait for a request before a newcomer can have its place.
	regularPatience, sparePatience = 5 * time.Second, 250 * time.Millisecond
	// evictionScan bounds the work of making room for one newcomer.
	evictionScan = 64
	// While the spare places are full too, newcomers wait in the kernel's queue.
	sparePause, sparePauses = 2 * time.Millisecond, 500
)

// Listener bounds the connections of an http.Server. One past the bound takes the place of one
// that has long been silent, or else is spare: it lives for one request, which is served only if
// it has room of its own.
type Listener struct {
	net.Listener
	regular, spare places
}

// Bound returns the TCP listener with room for that many connections, and sets the server's
// hooks that follow them.
func Bound(server *http.Server, tcp net.Listener, size int) *Listener {
	server.ConnContext = func(ctx context.Context, c net.Conn) context.Context {
		return context.WithValue(ctx, connKey{}, c)
	}
	server.ConnState = func(c net.Conn, state http.ConnState) { c.(*Conn).became(state) }
	return &Listener{
		Listener: tcp,
		regular:  places{size: size, patience: regularPatience},
		spare:    places{size: spareFor(size), patience: sparePatience, spare: true},
	}
}

// spareFor is how many connections past the bound get a moment to show whose they are. It sets how
// fast the kernel's queue moves while all places are taken.
func spareFor(size int) int { return min(max(size/4, 16), 1024) }

// Fit returns the largest size, up to the wanted one, with which a Listener needs at most that
// many open files. It is at least 1.
func Fit(wanted, files int) int {
	size := min(wanted, files)
	for size > 1 && size+spareFor(size) > files {
		size--
	}
	return max(size, 1)
}

// Accept returns the next connection that has a place.
func (l *Listener) Accept() (net.Conn, error) {
	for {
		accepted, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		c := &Conn{socket: newSocket(accepted)}
		if l.regular.add(c) {
			return c, nil
		}
		for range sparePauses {
			if l.spare.add(c) {
				return c, nil
			}
			time.Sleep(sparePause)
		}
		_ = accepted.Close() // the admin holds every spare place
	}
}

// Open returns the number of open connections.
func (l *Listener) Open() int64 { return l.regular.taken.Load() + l.spare.taken.Load() }

// Evicted returns the number of silent connections that were closed to make room.
func (l *Listener) Evicted() int64 { return l.regular.evicted.Load() + l.spare.evicted.Load() }

// places is a bounded set of connections. Only the accepting goroutine adds to it.
type places struct {
	size           int
	patience       time.Duration
	spare          bool
	taken, evicted atomic.Int64

	mu    sync.Mutex
	conns []*Conn
	hand  int
}

func (p *places) add(c *Conn) bool {
	if p.taken.Load() >= int64(p.size) {
		silent := p.findSilent()
		if silent == nil {
			return false
		}
		p.evicted.Add(1)
		_ = silent.Close()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	c.places, c.index, p.conns = p, len(p.conns), append(p.conns, c)
	c.silentSince.Store(uptime())
	p.taken.Add(1)
	return true
}

func (p *places) findSilent() *Conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	longAgo := uptime() - int64(p.patience)
	for range min(evictionScan, len(p.conns)) {
		p.hand = (p.hand + 1) % len(p.conns)
		if since := p.conns[p.hand].silentSince.Load(); since != busy && since <= longAgo {
			return p.conns[p.hand]
		}
	}
	return nil
}

func (p *places) remove(c *Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if c.index < 0 {
		return
	}
	last := len(p.conns) - 1
	p.conns[c.index] = p.conns[last]
	p.conns[c.index].index = c.index
	p.conns[last], p.conns, c.index = nil, p.conns[:last], -1
	p.taken.Add(-1)
}
