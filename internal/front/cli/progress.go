package cli

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/quintain/quintain/internal/base/text"
)

// A progress is a bar on a terminal, and plain lines anywhere else. It writes to standard error.
type progress struct {
	console *Console
	// total is 0 when it is not known.
	total int
	width int
	start time.Time

	mu      sync.Mutex
	done    int
	status  string
	printed time.Time
	stopped chan struct{}
}

func (c *Console) startProgress(total int) *progress {
	now := time.Now()
	p := &progress{console: c, total: total, width: c.terminalWidth(c.Err), start: now, printed: now, stopped: make(chan struct{})}
	if p.width > 0 {
		c.barShown = true
		go p.animate()
	}
	return p
}

func (p *progress) animate() {
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-p.stopped:
			_, _ = fmt.Fprint(p.console.Err, "\r\x1b[K")
			p.stopped <- struct{}{}
			return
		case <-ticker.C:
			p.mu.Lock()
			_, _ = fmt.Fprint(p.console.Err, "\r\x1b[K"+p.bar())
			p.mu.Unlock()
		}
	}
}

func (p *progress) counter() string {
	if p.total == 0 {
		return fmt.Sprint(p.done)
	}
	return fmt.Sprintf("%d/%d", p.done, p.total)
}

func (p *progress) bar() string {
	width := p.console.terminalWidth(p.console.Err) // the window may have been resized
	cells := min(24, width/4)
	s := fmt.Sprintf("%s %s %s", p.counter(), time.Since(p.start).Round(time.Second), p.status)
	if p.total > 0 {
		full := min(cells*p.done/p.total, cells)
		s = strings.Repeat("█", full) + strings.Repeat("░", cells-full) + " " + s
	}
	return text.Line(s, max(width-2, 1))
}

// Update sets the count and the text after it. Off a terminal it prints event, if there is
// one, and otherwise the status every few seconds.
func (p *progress) Update(done int, status, event string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done, p.status = done, status
	if event == "" && time.Since(p.printed) >= 5*time.Second {
		event = status
	}
	if p.width == 0 && event != "" {
		p.printed = time.Now()
		p.console.notef("[%s] %s", p.counter(), text.Line(event, 200))
	}
}

// Stop takes the bar away.
func (p *progress) Stop() {
	if p.width > 0 {
		p.stopped <- struct{}{}
		<-p.stopped
		p.console.barShown = false
	}
}
