package gate

import (
	"context"
	"strconv"

	"github.com/redis/go-redis/v9"
)

const (
	// bodyField is the one field of an entry in the stream.
	bodyField = "body"
	// maxDeadLetters is enough to see what went wrong.
	maxDeadLetters = 1000
)

// notices are the channels on which nodes tell a sale's consumer of new entries and of changes.
// A message is the sale's state key. One that is lost costs the time until the next watch.
type notices struct{ arrived, changed string }

// listen passes the notices on until ctx ends. So a node's consumers share one connection while
// they wait, however many they are.
func (g *Gate) listen(ctx context.Context) {
	subscription := g.Redis.Subscribe(ctx, g.notices.arrived, g.notices.changed)
	defer context.AfterFunc(ctx, func() { _ = subscription.Close() })()
	for notice := range subscription.Channel() {
		switch c := g.consumerOf(notice.Payload); {
		case c == nil:
		case notice.Channel == g.notices.arrived:
			signal(c.arrived)
		default:
			signal(c.changed)
		}
	}
}

// tellOfChange has the sale's consumer push, on whichever node that is. It never waits.
func (sg *saleGate) tellOfChange() {
	if c := sg.gate.consumerOf(sg.keys.state()); c != nil {
		signal(c.changed)
		return
	}
	select {
	case sg.gate.untold <- sg:
	default:
	}
}

// publishChanges tells other nodes' consumers of this node's changes, until ctx ends.
func (g *Gate) publishChanges(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case sg := <-g.untold:
			publishing, cancel := context.WithTimeout(ctx, redisLimit)
			g.Redis.Publish(publishing, g.notices.changed, sg.keys.state())
			cancel()
		}
	}
}

// oldest returns the first entries of the stream. An entry stays there until its commit.
func (c *consumer) oldest(ctx context.Context) ([]redis.XMessage, error) {
	ctx, cancel := context.WithTimeout(ctx, redisLimit)
	defer cancel()
	return c.gate.Redis.XRangeN(ctx, c.keys.entries(), "-", "+", receiveEntries).Result()
}

// remove takes committed entries off the stream. If their orders are all that has changed, the
// gate's levels are right as they are, and no push has to follow.
func (c *consumer) remove(ctx context.Context, last *entry, ids []any) error {
	events := ""
	if len(c.stale) == 0 {
		events = strconv.FormatInt(c.events, 10)
	} else {
		signal(c.changed)
	}
	_, err := c.run(ctx, decidedScript, append([]any{last.Epoch, last.admitted, c.push, events}, ids...)...)
	return err
}

// setAside makes an entry a dead letter. If the gate had counted it, the gap leads to a rebuild.
func (c *consumer) setAside(ctx context.Context, id, body string, cause error) error {
	c.gate.deadEntries.Inc()
	c.gate.Log.Error("an entry of the gate's stream cannot be read and is set aside", "sale", c.ref.ID, "entry", id, "error", cause)
	_, err := c.gate.Redis.Pipelined(ctx, func(p redis.Pipeliner) error {
		p.XAdd(ctx, &redis.XAddArgs{Stream: c.keys.deadLetters(), MaxLen: maxDeadLetters, Values: []any{"id", id, bodyField, body, "cause", cause.Error()}})
		return p.XDel(ctx, c.keys.entries(), id).Err()
	})
	return err
}
