package guard

import (
	"errors"
	"os"
	"sync"
	"time"
)

// deadline is the time limit of a socket's reads, or of its writes. net/http sets seven for each
// request, each a change of a timer, and nearly all pass unused. So the socket learns of one only
// if a call would otherwise outlast it, and a call that an older one cuts short goes on.
type deadline struct {
	arm func(time.Time) error

	mu sync.Mutex
	// wanted is the caller's, and armed the socket's. The zero time is none.
	wanted, armed time.Time
	calls         int
}

func (d *deadline) set(t time.Time) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.wanted = t; d.calls > 0 && sooner(t, d.armed) {
		return d.rearm()
	}
	return nil
}

// begin comes before a read or write.
func (d *deadline) begin() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.calls++; sooner(d.wanted, d.armed) {
		_ = d.rearm() // a closed socket fails the call too
	}
}

// end comes after it, and reports whether it was cut short before its time.
func (d *deadline) end(err error) (early bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.calls--
	return errors.Is(err, os.ErrDeadlineExceeded) && sooner(time.Now(), d.wanted) && d.rearm() == nil
}

func (d *deadline) rearm() error {
	d.armed = d.wanted
	return d.arm(d.armed)
}

func sooner(a, b time.Time) bool { return !a.IsZero() && (b.IsZero() || a.Before(b)) }
