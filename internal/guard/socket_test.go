package guard

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"golang.org/x/net/nettest"
)

func socketPair() (a, b net.Conn, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, nil, err
	}
	defer listener.Close()
	if a, err = net.Dial("tcp", listener.Addr().String()); err == nil {
		b, err = listener.Accept()
	}
	if err != nil {
		return nil, nil, nil, err
	}
	a, b = &Conn{socket: newSocket(a), index: -1, places: &places{}}, &Conn{socket: newSocket(b), index: -1, places: &places{}}
	return a, b, func() { _ = errors.Join(a.Close(), b.Close()) }, nil
}

func TestASocketIsANetConn(t *testing.T) { nettest.TestConn(t, socketPair) }

func TestADeadlineThatWasReplacedEndsNoCall(t *testing.T) {
	a, b, stop, err := socketPair()
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	_ = a.SetDeadline(time.Now().Add(10 * time.Millisecond))
	text := make([]byte, 32<<20) // more than the kernel buffers
	_, unread := a.Read(text)
	_, unwritten := a.Write(text)
	if !errors.Is(unread, os.ErrDeadlineExceeded) || !errors.Is(unwritten, os.ErrDeadlineExceeded) {
		t.Fatalf("got %v and %v, want two time-outs", unread, unwritten)
	}

	_ = a.SetDeadline(time.Now().Add(time.Minute))
	go func() {
		n, _ := io.CopyN(io.Discard, b, int64(len(text)))
		_, _ = b.Write([]byte{byte(n >> 20)})
	}()
	if n, err := a.Write(text); n != len(text) || err != nil {
		t.Fatalf("wrote %d bytes: %v", n, err)
	}
	if n, err := a.Read(text); n != 1 || err != nil || text[0] != 32 {
		t.Fatalf("read %d bytes, the first being %d: %v", n, text[0], err)
	}
}

func TestAHangUpIsIgnoredForOneRequestOnly(t *testing.T) {
	noticed := make(chan bool, 1)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			ConnOf(r.Context()).IgnoreHangUp()
			_, _ = io.Copy(io.Discard, r.Body)
		}
		if patience, err := time.ParseDuration(r.URL.RawQuery); err == nil {
			select {
			case <-r.Context().Done():
			case <-time.After(patience):
			}
			noticed <- r.Context().Err() != nil
		}
	}))
	server.Listener = Bound(server.Config, server.Listener, 10)
	go func() { _ = server.Config.Serve(server.Listener) }() // Start would replace the hook on connections
	defer server.Config.Close()

	const post = " HTTP/1.1\r\nHost: test\r\nContent-Length: 2\r\n\r\n{}"
	for _, c := range []struct {
		first, second string
		noticed       bool
	}{
		{"POST /" + post, "POST /?200ms" + post, false},
		{"POST /" + post, "GET /?1m HTTP/1.1\r\nHost: test\r\n\r\n", true},
		{"POST / HTTP/1.1\r\nHost: test\r\n\r\n", "GET /?1m HTTP/1.1\r\nHost: test\r\n\r\n", true},
	} {
		conn, err := net.Dial("tcp", server.Listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(conn, c.first)
		answer, err := http.ReadResponse(bufio.NewReader(conn), nil)
		if err != nil {
			t.Fatal(err)
		}
		answer.Body.Close()
		_, _ = io.WriteString(conn, c.second)
		conn.Close()
		if got := <-noticed; got != c.noticed {
			t.Errorf("after %q, %q noticed the hang-up: %t", c.first, c.second, got)
		}
	}
}
