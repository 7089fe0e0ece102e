package guard

import (
	"errors"
	"net"
	"sync/atomic"
	"time"
)

// socket is a TCP connection without the work that net/http asks of it in vain.
type socket struct {
	// As an interface it hides the other ways to read and write, which would miss the deadlines.
	net.Conn
	reads, writes deadline
	// unwatched means that the current request need not learn of a hang-up.
	unwatched atomic.Bool
}

func newSocket(tcp net.Conn) socket {
	return socket{Conn: tcp, reads: deadline{arm: tcp.SetReadDeadline}, writes: deadline{arm: tcp.SetWriteDeadline}}
}

// Read returns nothing to the one-byte read by which net/http watches for a hang-up, if that is to
// be ignored. Whoever else gets no bytes and no error reads again.
func (s *socket) Read(p []byte) (int, error) {
	if len(p) == 1 && s.unwatched.Swap(false) {
		return 0, nil
	}
	for {
		s.reads.begin()
		if n, err := s.Conn.Read(p); !s.reads.end(err) {
			return n, err
		}
	}
}

func (s *socket) Write(p []byte) (written int, err error) {
	for {
		s.writes.begin()
		n, err := s.Conn.Write(p[written:])
		if written += n; !s.writes.end(err) {
			return written, err
		}
	}
}

func (s *socket) SetReadDeadline(t time.Time) error  { return s.reads.set(t) }
func (s *socket) SetWriteDeadline(t time.Time) error { return s.writes.set(t) }
func (s *socket) SetDeadline(t time.Time) error      { return errors.Join(s.reads.set(t), s.writes.set(t)) }

// CloseWrite lets net/http deliver a refusal before it closes on a body that it has not read.
func (s *socket) CloseWrite() error { return s.Conn.(*net.TCPConn).CloseWrite() }
