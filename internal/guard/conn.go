package guard

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"
)

// Conn is a connection of a Listener.
type Conn struct {
	socket
	places *places
	index  int // in places.conns, or -1 once closed
	// silentSince is the uptime since which the connection has waited for a request, or busy.
	silentSince atomic.Int64
}

const busy = -1

var started = time.Now()

func uptime() int64 { return int64(time.Since(started)) }

type connKey struct{}

// ConnOf returns the connection of a request's context, or nil if it came from no Listener.
func ConnOf(ctx context.Context) *Conn {
	c, _ := ctx.Value(connKey{}).(*Conn)
	return c
}

// Spare reports whether the connection is past the bound, and must close after one answer.
func (c *Conn) Spare() bool { return c != nil && c.places.spare }

// Crowded reports whether places are running out, so that a connection should not be kept alive.
func (c *Conn) Crowded() bool {
	return c != nil && c.places.taken.Load() > int64(c.places.size-c.places.size/8)
}

// Keep protects a spare connection from eviction.
func (c *Conn) Keep() { c.silentSince.Store(busy) }

// IgnoreHangUp lets the current request run on if its caller leaves. To watch for that costs a
// system call and two hand-overs in each request that waits for a commit. Call it before the body is read.
func (c *Conn) IgnoreHangUp() {
	if c != nil {
		c.unwatched.Store(true)
	}
}

// became leaves a spare connection silent, or a stranger could hold its place with a slow body.
func (c *Conn) became(state http.ConnState) {
	switch {
	case state == http.StateIdle:
		c.silentSince.Store(uptime())
		c.unwatched.Store(false)
	case state == http.StateActive && !c.Spare():
		c.silentSince.Store(busy)
	}
}

// Close frees the connection's place. It may be called more than once.
func (c *Conn) Close() error {
	c.places.remove(c)
	return c.socket.Close()
}
