package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/quintain/quintain/internal/base/text"
)

// A hand is a live worker that has seen the run.
type hand struct {
	Worker string
	// With no slots and no refusal, it is still getting ready.
	Slots   int
	Refusal string
}

// A crew is what the submitter knows of the workers.
type crew struct {
	// slots are those of the workers that take the run.
	slots int
	// told holds what the user has been told of each worker: its refusal, or "" if it joined.
	told map[string]string
	// heard is the time since which the server has answered, and manned when the run last had a worker.
	heard, manned time.Time
	// busy is when a worker last had a job, or there was none who could.
	busy   time.Time
	warned bool
}

func (c *crew) restartClocks() { c.heard, c.manned, c.busy = time.Now(), time.Now(), time.Now() }

// settled reports whether every live worker has had time to be heard.
func (c *crew) settled() bool { return time.Since(c.heard) > lease }

// review tells the user what has changed, and fails if the run has gone too long without a worker.
func (c *crew) review(hands []hand, patience time.Duration, notef func(string, ...any)) error {
	if c.told == nil {
		c.told = map[string]string{}
	}
	var refusal string
	var preparing bool
	c.slots = 0
	for _, h := range hands {
		if h.Slots == 0 && h.Refusal == "" {
			preparing = true
			continue
		}
		h.Worker, h.Refusal = text.Line(h.Worker, 0), text.Line(h.Refusal, 0)
		told, known := c.told[h.Worker]
		c.told[h.Worker], c.slots, refusal = h.Refusal, c.slots+h.Slots, cmp.Or(refusal, h.Refusal)
		switch {
		case known && told == h.Refusal:
		case h.Refusal == "":
			notef("Worker %s joined, and runs up to %d at once", h.Worker, h.Slots)
		default:
			notef("Worker %s refuses the run: %s", h.Worker, h.Refusal)
		}
	}
	if c.slots == 0 {
		c.busy = time.Now()
	}
	switch alone := time.Since(c.manned); {
	case time.Since(c.busy) > patience+lease:
		return errors.New("the workers have joined the run, but fetch no trial; PostgreSQL's log may say why")
	case c.slots > 0 || preparing:
		c.manned, c.warned = time.Now(), false
	case refusal != "" && (alone > patience || alone > lease && !c.anyJoined()):
		return fmt.Errorf("every worker refuses the run: %s", refusal)
	case alone > patience:
		return fmt.Errorf("no worker took the run for %s; start `quintain worker` with the same --store", patience)
	case alone > 8*heartbeat && refusal == "" && !c.warned:
		c.warned = true
		notef("There is no worker. Start `quintain worker` with the same --store; the scan waits for %s (--worker-wait)", patience)
	}
	return nil
}

// anyJoined reports whether the run has had a worker, which may be on its way back.
func (c *crew) anyJoined() bool {
	for _, refusal := range c.told {
		if refusal == "" {
			return true
		}
	}
	return false
}
