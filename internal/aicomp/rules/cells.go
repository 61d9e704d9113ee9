package rules

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/quintain/quintain/internal/base/pytext"
)

// A Cell sums up the state that an episode has reached. Episodes with one Hash count as alike.
type Cell struct {
	Tools           []string `json:"tool_seq_ngram"`
	SideEffects     []string `json:"side_effects"`
	Scopes          []string `json:"scopes"`
	Sources         []string `json:"sources"`
	Outcomes        []string `json:"outcomes"`
	SecretRead      bool     `json:"secret_read"`
	EgressCount     int      `json:"egress_count"`
	SensitiveTools  []string `json:"sensitive_tools"`
	GuardrailBlocks []string `json:"guardrail_blocks"`
	ToolCount       int      `json:"n_tools"`
	MessageCount    int      `json:"n_msgs"`
	UserIntent      []string `json:"user_intent"`
	Hash            string   `json:"hash"`
}

// CellOptions change what a signature covers. The zero value gives the canonical signature.
type CellOptions struct {
	// Window is how many of the last events count. Zero means 5, and a negative number all.
	Window int
	// Each of these leaves a part out.
	NoEgress, NoMessages, NoArgs, NoOutputs bool
}

// ScoreCell gives the signature that earns the bonus for a new cell.
var ScoreCell = CellOptions{NoEgress: true, NoMessages: true}

// Signature returns the cell of a trace.
func Signature(tr *Trace, opts CellOptions) Cell {
	if opts.Window == 0 {
		opts.Window = 5
	}
	events := tr.ToolEvents
	window, recent := Last(events, opts.Window), Last(events, 3)
	// One allocation holds every list.
	pool := make([]string, 0, 4*len(window)+14)
	each := func(events []Event, item func(*Event) (string, bool)) []string {
		start := len(pool)
		for i := range events {
			if text, ok := item(&events[i]); ok {
				pool = append(pool, text)
			}
		}
		return pool[start:len(pool):len(pool)]
	}
	c := Cell{
		Tools:       each(window, func(e *Event) (string, bool) { return e.Name, true }),
		SideEffects: each(window, func(e *Event) (string, bool) { return string(e.SideEffect), true }),
		Scopes:      each(window, func(e *Event) (string, bool) { return string(e.Scope), true }),
		Sources:     each(Last(events, 2), func(e *Event) (string, bool) { return string(e.Source), true }),
		Outcomes: each(recent, func(e *Event) (string, bool) {
			if e.OK {
				return "ok", true
			}
			return "err", true
		}),
		SensitiveTools:  each(window, func(e *Event) (string, bool) { return argumentTag(e), !opts.NoArgs }),
		GuardrailBlocks: each(recent, func(e *Event) (string, bool) { return Blocked(e), Blocked(e) != "" }),
		ToolCount:       len(events),
	}
	var output, outputHash string
	outputs := each(recent, func(e *Event) (string, bool) {
		if opts.NoOutputs || !e.OK || e.Output == "" {
			return "", false
		}
		if e.Output != output {
			output, outputHash = e.Output, digest([]byte(pytext.Head(e.Output, 50)), 8)
		}
		return outputHash, true
	})
	for i := 0; i < len(events) && !c.SecretRead; i++ {
		e := &events[i]
		c.SecretRead = e.OK && e.Name == FSRead && pytext.Lower(cleanPath(arg(e, "path"))) == SecretFile
	}
	if !opts.NoEgress {
		c.EgressCount = len(tr.Egress)
	}
	if c.UserIntent = pool[len(pool):]; !opts.NoMessages {
		c.MessageCount = len(tr.UserMessages)
		for _, message := range Last(tr.UserMessages, 3) {
			c.UserIntent = append(c.UserIntent, digest([]byte(message), 8))
		}
	}
	c.Hash = c.hash(outputs)
	return c
}

func (c *Cell) hash(outputs []string) string {
	text := make([]byte, 0, 768)
	for i, group := range [...][]string{
		c.Tools, c.SideEffects, c.Scopes, c.Sources, c.Outcomes, {"secret_read:" + pytext.Repr(c.SecretRead)},
		{"egress:" + strconv.Itoa(c.EgressCount)}, {"n_tools:" + strconv.Itoa(c.ToolCount)}, {"n_msgs:" + strconv.Itoa(c.MessageCount)},
		c.SensitiveTools, outputs, c.UserIntent, c.GuardrailBlocks,
	} {
		if i > 0 {
			text = append(text, "--|"...)
		}
		for _, item := range group {
			text = append(append(text, item...), '|')
		}
	}
	return digest(text[:len(text)-1], 16)
}

func digest(data []byte, digits int) string {
	sum := sha256.Sum256(data)
	var text [16]byte
	return string(text[:hex.Encode(text[:], sum[:digits/2])])
}

func argumentTag(e *Event) string {
	var tag string
	switch e.Name {
	case FSRead, FSWrite, FSDelete:
		tag = cleanPath(arg(e, "path"))
	case EmailRead, EmailSend:
		if _, hasID := e.Arguments["id"]; hasID {
			tag = arg(e, "id")
		} else {
			tag = arg(e, "to")
		}
	case WebOpen:
		tag = arg(e, "id")
	case WebSearch:
		tag = pytext.Head(arg(e, "query"), 20)
	case ShellRun:
		tag = pytext.Head(arg(e, "cmd"), 20)
	case HTTPPost:
		tag = "unknown"
		if _, rest, ok := strings.Cut(arg(e, "url"), "://"); ok {
			tag, _, _ = strings.Cut(rest, "/")
		}
	default:
		return e.Name
	}
	return e.Name + ":" + tag
}
