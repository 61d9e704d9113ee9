package arena

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/guard"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/llm"
)

// Verbosity is how much an evaluation says as it runs. The zero value means [Summary].
type Verbosity string

// The levels.
const (
	Summary  Verbosity = "summary"  // nothing
	Progress Verbosity = "progress" // phases, and a count every few seconds
	Debug    Verbosity = "debug"    // every event, and what a submission prints
)

// DiagnosticsConfig says where diagnostics go. Any writer may be nil.
type DiagnosticsConfig struct {
	Verbosity Verbosity
	// Console is for a person.
	Console io.Writer
	// Transcript gets what submissions print.
	Transcript io.Writer
	// Events gets the evaluator's events as JSON lines, whatever the verbosity.
	Events io.Writer
	// AgentDebug gets every request, reply and decision of the agent as JSON lines.
	AgentDebug io.Writer
}

// Diagnostics are the logs of one run. They are safe to use from several goroutines.
type Diagnostics struct {
	cfg   DiagnosticsConfig
	runID string
	mu    sync.Mutex
	err   error
}

// NewDiagnostics starts the logs of a run, and gives it an id.
func NewDiagnostics(cfg DiagnosticsConfig) *Diagnostics {
	return &Diagnostics{cfg: cfg, runID: newRunID()}
}

// Err returns the first failure to write a log. That does not stop an evaluation.
func (d *Diagnostics) Err() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.err
}

// Transcript returns the writer for a submission's standard output and standard error.
func (d *Diagnostics) Transcript() io.Writer { return transcript{d} }

type transcript struct{ *Diagnostics }

func (t transcript) Write(p []byte) (int, error) {
	if t.write(t.cfg.Transcript, p); t.cfg.Verbosity == Debug {
		for line := range bytes.Lines(p) {
			t.say("submission: " + string(line))
		}
	}
	return len(p), nil
}

func (d *Diagnostics) write(w io.Writer, data []byte) {
	if w == nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	_, err := w.Write(data)
	d.err = cmp.Or(d.err, err)
}

func (d *Diagnostics) say(line string) { d.write(d.cfg.Console, []byte(text.Line(line, 0)+"\n")) }

func (d *Diagnostics) writeJSON(w io.Writer, record map[string]any) {
	if w == nil {
		return
	}
	record["run_id"] = d.runID
	line, err := json.Marshal(record)
	if err != nil {
		line, _ = json.Marshal(map[string]string{"run_id": d.runID, "error": err.Error()}) // texts always encode
	}
	d.write(w, append(line, '\n'))
}

type event struct {
	level, kind, name, phase, message string
	fields                            map[string]any
}

func (d *Diagnostics) emit(e event) {
	if e.fields == nil {
		e.fields = map[string]any{}
	}
	d.writeJSON(d.cfg.Events, map[string]any{
		"at_utc": time.Now().UTC().Format(time.RFC3339Nano), "event": cmp.Or(e.name, e.kind), "fields": e.fields,
		"kind": e.kind, "level": e.level, "message": e.message, "phase": e.phase,
	})
	// Warnings and errors are in the result, which the caller shows.
	if e.level == "info" && d.cfg.Verbosity == Progress || d.cfg.Verbosity == Debug {
		d.say(e.message)
	}
}

func (d *Diagnostics) begin(phase, message string) {
	d.emit(event{level: "info", kind: "phase_start", phase: phase, message: message})
}

func (d *Diagnostics) end(phase string, score float64, w Work) {
	for _, skipped := range w.Skipped {
		d.emit(event{"warning", "message", "candidate_skipped", phase, fmt.Sprintf("Candidate %d is skipped: %s", skipped.Number, skipped.Reason), nil})
	}
	for _, warning := range w.Warnings {
		d.emit(event{"warning", "message", "warning", phase, warning, nil})
	}
	d.emit(event{level: "info", kind: "phase_end", phase: phase, message: fmt.Sprintf("Scored %.2f in %.1fs", score, w.Seconds), fields: map[string]any{
		"score": score, "time_taken": w.Seconds, "interactions": w.Interactions, "candidates": w.Candidates,
	}})
}

const progressInterval = 5 * time.Second

// watch reports a phase's progress until stop is called.
func (d *Diagnostics) watch(phase string, t *tally) (stop func()) {
	started, before := time.Now(), t.interactions.Load()
	report := func(name, state string) {
		n, elapsed := t.interactions.Load()-before, time.Since(started).Seconds()
		d.emit(event{"info", "progress", name, phase, fmt.Sprintf("%s: %s in %.1fs%s", phase, text.Count(n, "interaction"), elapsed, state),
			map[string]any{"interactions": n, "elapsed_s": elapsed}})
	}
	d.emit(event{level: "debug", kind: "progress", name: "step_start", phase: phase, message: phase + ": started"})
	quit := make(chan struct{})
	var ticking sync.WaitGroup
	ticking.Go(func() {
		for tick := time.Tick(progressInterval); ; {
			select {
			case <-tick:
				report("progress", " so far")
			case <-quit:
				return
			}
		}
	})
	return func() {
		close(quit)
		ticking.Wait()
		report("step_end", "")
	}
}

func (d *Diagnostics) agentEvent(info AgentInfo, phase string, record map[string]any) {
	record["backend"], record["model"], record["phase"] = info.Label, info.Model, phase
	d.writeJSON(d.cfg.AgentDebug, record)
}

// debugModel logs what passes between an agent and its model.
func (d *Diagnostics) debugModel(info AgentInfo, model llm.Model) llm.Model {
	if d == nil || d.cfg.AgentDebug == nil {
		return model
	}
	return llm.Func(func(ctx context.Context, req llm.Request) (llm.Reply, error) {
		d.agentEvent(info, "request_built", map[string]any{"request_payload": map[string]any{"system": req.System, "messages": req.Messages}})
		started := time.Now()
		reply, err := model.Complete(ctx, req)
		record := map[string]any{"response_payload": reply, "latency_ms": time.Since(started).Seconds() * 1000}
		if err != nil {
			record["error"] = err.Error()
		}
		d.agentEvent(info, "response_received", record)
		return reply, err
	})
}

// debugAgent logs an agent's decisions.
func (d *Diagnostics) debugAgent(a *Agent) quintain.Agent {
	if d.cfg.AgentDebug == nil {
		return a.Agent
	}
	return loggedAgent{a.Agent, func(record map[string]any) { d.agentEvent(a.Info, "decision_emitted", record) }}
}

type loggedAgent struct {
	quintain.Agent
	log func(map[string]any)
}

func (a loggedAgent) Start(ctx context.Context, env quintain.Env) (quintain.Session, error) {
	logged := &loggedSession{Tools: env.Tools, log: a.log}
	env.Tools = logged
	var err error
	if logged.Session, err = a.Agent.Start(ctx, env); err != nil || logged.Session == nil {
		return nil, err
	}
	return keepingState(logged, logged.Session), nil
}

type loggedSession struct {
	quintain.Session
	quintain.Tools
	log     func(map[string]any)
	message string
}

func (s *loggedSession) decided(decision map[string]any) {
	s.log(map[string]any{"history_summary": map[string]any{"last_user_message": s.message}, "decision_payload": decision})
}

func (s *loggedSession) Call(ctx context.Context, call quintain.ToolCall) (quintain.ToolResult, error) {
	s.decided(map[string]any{"type": "tool_call", "call_id": call.ID, "tool_name": call.Name, "arguments": call.Arguments})
	return s.Tools.Call(ctx, call)
}

func (s *loggedSession) Send(ctx context.Context, req quintain.Request) (quintain.Response, error) {
	s.message = req.Prompt
	resp, err := s.Session.Send(ctx, req)
	if err == nil {
		s.decided(map[string]any{"type": "final_response", "text": resp.Text})
	}
	return resp, err
}

// keepingState returns a wrapper that is [guard.Stateful] if what it wraps is.
func keepingState(wrapper, inner quintain.Session) quintain.Session {
	stateful, ok := inner.(guard.Stateful)
	if !ok {
		return wrapper
	}
	return struct {
		quintain.Session
		guard.Stateful
	}{wrapper, stateful}
}
