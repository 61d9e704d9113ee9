package main

import (
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/quintain/quintain/bench/chat"
)

// A model is a scripted server on loopback. It runs in this process, so that none of its work
// counts as a client's.
type model struct {
	book  playbook
	delay time.Duration
	// heard, if set, is called with each request, by one goroutine at a time.
	heard func(chat.Request)

	mu       sync.Mutex
	requests int
	// first is when the first request came, and last when the last reply went.
	first, last time.Time
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	if r.Method != http.MethodPost {
		_, _ = io.WriteString(w, `{"object":"list","data":[{"id":"scripted","object":"model"}]}`)
		return
	}
	came := time.Now()
	var request chat.Request
	body, err := io.ReadAll(r.Body)
	if err == nil {
		err = json.Unmarshal(body, &request)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	choice := chat.Choice{Message: m.book.answer(request), Finish: "stop"}
	if len(choice.Message.Calls) > 0 {
		choice.Finish = "tool_calls"
	}
	time.Sleep(m.delay - time.Since(came))
	m.count(request, came)
	const bytesInToken, replyTokens = 4, 30
	usage := chat.Usage{Input: len(body) / bytesInToken, Output: replyTokens, Total: len(body)/bytesInToken + replyTokens}
	// A client that has gone needs no reply.
	_ = json.NewEncoder(w).Encode(chat.Reply{ID: "reply", Object: "chat.completion", Model: request.Model, Choices: []chat.Choice{choice}, Usage: usage})
}

func (m *model) count(request chat.Request, came time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.requests++; m.first.IsZero() || came.Before(m.first) {
		m.first = came
	}
	if m.last = time.Now(); m.heard != nil {
		m.heard(request)
	}
}

// A deadEnd is a proxy that refuses everything, so that nothing a peer sends leaves the machine.
type deadEnd struct {
	*httptest.Server
	told sync.Map
}

func newDeadEnd() *deadEnd {
	d := &deadEnd{}
	d.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, told := d.told.LoadOrStore(r.Host, true); !told {
			log.Printf("refused a request for %s", r.Host)
		}
		w.WriteHeader(http.StatusForbidden)
	}))
	return d
}
