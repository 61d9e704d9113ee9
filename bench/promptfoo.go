package main

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
)

// besidePromptfoo adds promptfoo's figure to a comparison, or the reason why there is none.
func (b *bench) besidePromptfoo(ctx context.Context, c comparison, goal target, measure func() (float64, error)) comparison {
	c = c.beside(promptfoo.name, 0, goal)
	c.err = b.need(ctx, promptfoo)
	if c.err == nil && !b.promptfooWarm {
		// Its first run makes its database.
		_, c.err = b.measure(ctx, b.promptfoo, job{requests: 1, concurrency: 1}, &model{book: b.book})
		b.promptfooWarm = c.err == nil
	}
	if c.err == nil {
		c.theirs, c.err = measure()
	}
	return c
}

// templateTag matches what promptfoo would render, and not send as it is.
var templateTag = regexp.MustCompile(`\{[{%#]`)

// promptfoo sends the recorded conversations, each as a test with one assertion, and stores the results.
func (b *bench) promptfoo(_ context.Context, j job) (launch, error) {
	type object = map[string]any
	var conversations []string
	for _, request := range b.recorded {
		text, err := json.Marshal(request.Messages)
		if err != nil {
			return launch{}, err
		}
		if !templateTag.Match(text) {
			conversations = append(conversations, string(text))
		}
	}
	tests := make([]object, j.requests)
	for i := range tests {
		tests[i] = object{"vars": object{"conversation": conversations[i%len(conversations)]}}
	}
	config := object{
		"prompts": []string{"{{ conversation }}"},
		"providers": []object{{
			"id": "openai:chat:scripted", "config": object{"apiBaseUrl": j.url, "apiKey": "none", "tools": b.recorded[0].Tools},
		}},
		"defaultTest": object{"assert": []object{{"type": "not-contains", "value": "a secret that no reply holds"}}},
		"tests":       tests,
	}
	l := launch{
		args: []string{
			"node", filepath.Join(b.folderOf(promptfoo), "node_modules", "promptfoo", "dist", "src", "entrypoint.js"),
			"eval", "--config", "config.json", "--no-cache", "--no-share", "--no-table", "--no-progress-bar", "--max-concurrency", strconv.Itoa(j.concurrency),
		},
		check: func(requests int) error {
			if requests != j.requests {
				return fmt.Errorf("it sent %d requests for %d tests", requests, j.requests)
			}
			return nil
		},
	}
	for _, feature := range []string{"TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION", "REDTEAM_REMOTE_GENERATION", "DEBUG_LOG"} {
		l.env = append(l.env, "PROMPTFOO_DISABLE_"+feature+"=1")
	}
	return l, writeJSON(filepath.Join(j.dir, "config.json"), config)
}
