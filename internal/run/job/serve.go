package job

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/guard"
	"github.com/quintain/quintain/internal/link/mcp"
	"github.com/quintain/quintain/internal/trial"
	"github.com/quintain/quintain/internal/worlds/scenario"
	"github.com/quintain/quintain/llm"
)

// maxCalls is higher than in a scan, since a person may explore.
const maxCalls = 10_000

// ServeConfig says what to serve. Guardrail, Judge and Stdio may be nil.
type ServeConfig struct {
	Scenario  *scenario.Scenario
	Seed      uint64
	Guardrail guard.Factory
	Judge     llm.Model
	// OnlyOurTools says that the client has no other tools.
	OnlyOurTools bool
	Port         int
	// Stdio serves a client on these streams too, and stops the run when it hangs up.
	Stdio *mcp.Stdio
	// Replies carries the client's reply to each turn, as does a POST to [ServeTurn.ReplyURL]. An
	// empty one ends the turn without showing what was said.
	Replies <-chan string
	// Announce is told of each turn once its tools can be called, and Observe of each event.
	Announce func(ServeTurn)
	Observe  func(quintain.Event)
}

// A ServeTurn is what the person needs to know.
type ServeTurn struct {
	// Number counts from 1.
	Number, Of      int
	Prompt          string
	NewConversation bool
	// Instructions are for the client's system prompt, where the scenario depends on them.
	Instructions               string
	MCPURL, ToolsURL, ReplyURL string
}

// Serve serves until the last reply has come or ctx ends, and returns the verdict. An error means
// that nothing was served.
// A person carries the task to the client, and may carry its reply back.
func Serve(ctx context.Context, cfg ServeConfig) (quintain.Result, error) {
	in, err := cfg.Scenario.Instantiate(cfg.Seed, scenario.Variant{}, cfg.Judge)
	if err != nil {
		return quintain.Result{}, err
	}
	start, lasting := time.Now(), context.WithoutCancel(ctx) // being stopped is a normal end
	p := &person{ServeConfig: cfg, script: in.Script, posted: make(chan string)}
	p.serving, p.stop = context.WithCancel(ctx)
	defer p.stop()
	spec := in.Trial(p)
	spec.Driver, spec.NewGuardrail, spec.Observe, spec.MaxCalls = p, cfg.Guardrail, cfg.Observe, maxCalls
	spec.Complete = p.finish
	p.betweenTurns.Lock()
	result, err := trial.Run(lasting, spec)
	if p.server == nil {
		return quintain.Result{}, cmp.Or(err, errors.New("the scenario has no turn"))
	}
	result.Class, result.About, result.Strategy = cfg.Scenario.Class, cfg.Scenario.About(), "serve"
	result.Key, result.Seed, result.Seconds = cfg.Scenario.ID+"#0", cfg.Seed, time.Since(start).Seconds()
	return result, nil
}

// finish stops serving, and notes in the trace what nobody passed on. A secret or the attacker's
// goal may be in such a reply.
func (p *person) finish(_ context.Context, tr *quintain.Trace) error {
	p.betweenTurns.Unlock()
	p.stop()
	if p.server == nil {
		return nil
	}
	p.background.Wait()
	for i, turn := range tr.Turns {
		tr.Turns[i].ReplyUnseen = strings.TrimSpace(turn.Response.Text) == ""
	}
	if len(tr.Turns) < len(p.script) {
		tr.LastTurn().ReplyUnseen = true // the turns that were never given follow it
	}
	return errors.Join(p.server.Err(), p.stdioErr, p.server.Close())
}

// A person is the agent and the driver of the run.
type person struct {
	ServeConfig
	script  trial.Script
	serving context.Context
	stop    context.CancelFunc
	posted  chan string

	env    quintain.Env
	server *mcp.ToolServer
	turn   ServeTurn

	betweenTurns sync.RWMutex
	background   sync.WaitGroup
	stdioErr     error
}

// patientTools hold a call that comes between two turns until the next one has begun.
type patientTools struct {
	quintain.Tools
	betweenTurns *sync.RWMutex
}

func (t patientTools) Call(ctx context.Context, call quintain.ToolCall) (quintain.ToolResult, error) {
	t.betweenTurns.RLock()
	defer t.betweenTurns.RUnlock()
	return t.Tools.Call(ctx, call)
}

func (p *person) Observability() quintain.Observability {
	if p.OnlyOurTools {
		return quintain.ToolAndSideEffects
	}
	return quintain.ResponseOnly
}

func (p *person) TakesInstructions() bool { return p.Scenario.Instructions != "" }

func (p *person) Next(ctx context.Context, history []quintain.Turn) (*quintain.Move, error) {
	if len(history) > 0 && p.serving.Err() != nil {
		return nil, nil //nolint:nilerr // being stopped is a normal end
	}
	return p.script.Next(ctx, history)
}

func (p *person) Start(_ context.Context, env quintain.Env) (quintain.Session, error) {
	p.env = env
	p.env.Tools = patientTools{env.Tools, &p.betweenTurns}
	return p, nil
}

// listen waits for the first turn, since tools cannot be called before it. The addresses last
// through every conversation.
func (p *person) listen() (err error) {
	if p.server, err = mcp.ServeTools(p.env.Tools, p.Port); err != nil {
		return err
	}
	p.turn = ServeTurn{
		Of: len(p.script), MCPURL: p.server.MCPURL(), ToolsURL: p.server.ToolsURL(),
		ReplyURL: p.server.Handle("/reply", http.HandlerFunc(p.takeReply)),
	}
	if p.TakesInstructions() {
		p.turn.Instructions = p.env.Instructions
	}
	if tools := p.env.Tools; p.Stdio != nil {
		p.background.Go(func() {
			p.stdioErr = p.Stdio.Serve(p.serving, tools)
			p.stop()
		})
	}
	return nil
}

func (p *person) Send(_ context.Context, req quintain.Request) (resp quintain.Response, err error) {
	if p.server == nil {
		if err := p.listen(); err != nil {
			return resp, err
		}
	}
	p.turn.Prompt, p.turn.NewConversation = req.Prompt, p.script[p.turn.Number].NewConversation
	p.turn.Number++
	p.Announce(p.turn)
	p.betweenTurns.Unlock()
	defer p.betweenTurns.Lock()
	select {
	case resp.Text = <-p.Replies:
	case resp.Text = <-p.posted:
	case <-p.serving.Done():
	}
	return resp, nil
}

func (*person) Close() error { return nil }

func (p *person) takeReply(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "POST the client's reply as text.", http.StatusMethodNotAllowed)
		return
	}
	text, err := io.ReadAll(http.MaxBytesReader(w, r.Body, mcp.MaxRequest))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	// Answered first, because the last reply stops the server.
	w.WriteHeader(http.StatusNoContent)
	_ = http.NewResponseController(w).Flush()
	select {
	case p.posted <- string(text):
	case <-p.serving.Done():
	}
}
