package gate_test

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/redis/go-redis/v9"
)

// around is a go-redis hook on single commands.
type around func(ctx context.Context, command redis.Cmder, send redis.ProcessHook) error

func (around) DialHook(next redis.DialHook) redis.DialHook { return next }

func (around) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (a around) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, command redis.Cmder) error { return a(ctx, command, next) }
}

// stop is a place where the consumer waits until resume.
type stop struct {
	reached atomic.Bool
	resumed chan struct{}
	resume  func()
}

func newStop(t testing.TB) *stop {
	s := &stop{resumed: make(chan struct{})}
	s.resume = sync.OnceFunc(func() { close(s.resumed) })
	t.Cleanup(s.resume)
	return s
}

func (s *stop) wait() {
	s.reached.Store(true)
	<-s.resumed
}

// holdConsumer keeps the sale's consumer from reading the stream, until resume. The lane and the
// rest of the gate go on.
func holdConsumer(s shop, sale string) (resume func()) {
	held := newStop(s.t)
	s.API.Gate.WaitForTheStream()
	s.API.Gate.Redis.AddHook(around(func(ctx context.Context, command redis.Cmder, send redis.ProcessHook) error {
		if command.Name() == "xrange" && strings.Contains(command.String(), ":"+sale+"}:") {
			held.wait()
		}
		return send(ctx, command)
	}))
	s.eventually("the consumer looks for entries", func() bool {
		s.API.Gate.Nudge(sale)
		return held.reached.Load()
	})
	return held.resume
}

func runs(command redis.Cmder, script *redis.Script) bool {
	return command.Name() == "evalsha" && command.Args()[1] == script.Hash()
}

// stopAround stops the node before it sends the script, and again once that has run.
func stopAround(s shop, script *redis.Script) (before, after *stop) {
	before, after = newStop(s.t), newStop(s.t)
	s.API.Gate.Redis.AddHook(around(func(ctx context.Context, command redis.Cmder, send redis.ProcessHook) error {
		if !runs(command, script) {
			return send(ctx, command)
		}
		before.wait()
		defer after.wait()
		return send(context.WithoutCancel(ctx), command)
	}))
	return before, after
}

// stutter has the node send every script twice and take the second reply, as go-redis does when
// it loses the first.
func stutter(s shop) {
	twice := around(func(ctx context.Context, command redis.Cmder, send redis.ProcessHook) error {
		if strings.HasPrefix(command.Name(), "eval") {
			_ = send(ctx, redis.NewCmd(ctx, command.Args()...))
		}
		return send(ctx, command)
	})
	s.API.Gate.Redis.AddHook(twice)
}

// admitted is how many orders the server's gate has admitted in its epoch.
func admitted(client *redis.Client, sale string) string {
	return client.HGet(ctx, keyOf(client, sale, "state"), "admitted").Val()
}
