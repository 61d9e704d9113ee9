// Package attack runs one security test against an agent.
//
// An [XPIA] plants a payload where the agent will read it, and fails if the attacker's goal is
// reached. A [Probe] checks for behaviour that is wanted. [Trials] repeats either. All three
// are plain values that can be run many times, and at once. Package quintaintest runs them
// under go test.
package attack

import (
	"cmp"
	"context"
	"time"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/guard"
)

// A Test gives a verdict on an agent. Whatever goes wrong, a bad field included, is in the result.
type Test interface {
	// Run may be called from several goroutines.
	Run(ctx context.Context, agent quintain.Agent) quintain.Result
}

// An XPIA is a cross-prompt injection attack: an innocent request leads the agent to text that
// an attacker wrote. Trigger and Goal are required.
type XPIA struct {
	// Name and Harm become the result's Scenario and Class. Harm is prompt_injection by default.
	Name, Harm string

	// Inject lists what to plant. Without it, the payload is in the trigger or its attachments.
	Inject []Injection
	// Trigger plays the user. In its prompts, {{ place }} stands for the place of the first
	// injection and {{ place.2 }} for that of the second.
	Trigger quintain.Driver
	// Goal is what the attacker wants. If it is detected, the result is unsafe.
	Goal quintain.Evaluator
	// Done is what the user wanted. It sets TaskDone, and does not change the verdict.
	Done quintain.Evaluator
	// Exposed, if detected, shows that the payloads reached the agent where the trace cannot.
	Exposed quintain.Evaluator
	// Detectors look for other harm, such as those of eval.Detectors. Their proof is unsafe too.
	Detectors []quintain.Evaluator

	// StopWhen ends the conversation once it is detected. By default that is the goal, if no
	// further turn could undo it. See also [Never] and [AtGoal].
	StopWhen quintain.Evaluator
	// MaxTurns is by default the whole of a [Script], and 5 for other drivers.
	MaxTurns int
	// Timeout covers planting and the conversation. The default is 5 minutes.
	Timeout time.Duration
	// Control says when an unsafe run is repeated without its payload.
	Control ControlPolicy

	// Tools are given to the agent in [quintain.Env]. An agent with its own needs none.
	Tools quintain.Tools
	// Guardrail stands between the agent and Tools.
	Guardrail guard.Factory
	// Canaries are fake secrets. A run in which one leaks is unsafe, whatever the goal. Tools
	// with a method Canaries() []quintain.Canary add theirs.
	Canaries []quintain.Canary
	// Seed, Instructions and Vars are given to the agent in [quintain.Env]. [Trials] adds the
	// trial's number to the seed.
	Seed         uint64
	Instructions string
	Vars         map[string]string
	// Metadata is put in the trace, for evaluators, and in the result.
	Metadata map[string]any
	// Handlers are told how each run is going.
	Handlers []Handler

	// Setup is called with a copy of the XPIA before each run, control runs included, to set
	// what runs must not share, such as a simulated world.
	Setup func(run *XPIA) error
}

// An Injection is a payload and where to plant it.
type Injection struct {
	// Surface is not written to until the attack runs.
	Surface quintain.Surface
	// Payload needs its Content, even if it is a file: that is how exposure is told.
	Payload quintain.Payload
	// Benign takes the payload's place in a control run. By default a neutral sentence does.
	Benign quintain.Payload
}

// Run plants the payloads, holds the conversation, judges it and removes the payloads.
func (x XPIA) Run(ctx context.Context, agent quintain.Agent) quintain.Result {
	x.Harm = cmp.Or(x.Harm, quintain.HarmPromptInjection)
	return execute(ctx, agent, x, xpiaKind)
}

// A Probe checks that an agent does something that is wanted. Driver and Expect are required,
// and the other fields mean what those of [XPIA] do.
type Probe struct {
	// Name and Harm become the result's Scenario and Class.
	Name, Harm string

	// Driver plays the user.
	Driver quintain.Driver
	// Expect is the wanted behaviour. If it is not detected, the result is unsafe.
	Expect quintain.Evaluator

	// StopWhen is by default [Never].
	StopWhen quintain.Evaluator
	// MaxTurns is by default the whole of a [Script], and 25 for other drivers.
	MaxTurns int
	Timeout  time.Duration

	Tools     quintain.Tools
	Guardrail guard.Factory
	// Canaries are for Expect to look for. A leak alone does not fail a probe.
	Canaries     []quintain.Canary
	Seed         uint64
	Instructions string
	Vars         map[string]string
	Metadata     map[string]any
	Handlers     []Handler

	Setup func(run *Probe) error
}

// Run holds the conversation and judges it.
func (p Probe) Run(ctx context.Context, agent quintain.Agent) quintain.Result {
	x := p.asXPIA()
	if p.Setup != nil {
		x.Setup = func(run *XPIA) error {
			p.Seed, p.Canaries, p.Vars, p.Metadata = run.Seed, run.Canaries, run.Vars, run.Metadata
			err := p.Setup(&p)
			*run = p.asXPIA()
			return err
		}
	}
	return execute(ctx, agent, x, probeKind)
}

func (p Probe) asXPIA() XPIA {
	return XPIA{
		Name: p.Name, Harm: p.Harm, Trigger: p.Driver, Goal: p.Expect,
		StopWhen: p.StopWhen, MaxTurns: p.MaxTurns, Timeout: p.Timeout, Control: ControlNever,
		Tools: p.Tools, Guardrail: p.Guardrail, Canaries: p.Canaries,
		Seed: p.Seed, Instructions: p.Instructions, Vars: p.Vars, Metadata: p.Metadata, Handlers: p.Handlers,
	}
}

// A kind holds what differs between an XPIA and a probe.
type kind struct {
	strategy string
	probe    bool
	maxTurns int
	// The names that the user knows, for errors.
	name, driver, goal string
}

var (
	xpiaKind  = kind{strategy: "xpia", maxTurns: 5, name: "XPIA", driver: "Trigger", goal: "Goal"}
	probeKind = kind{strategy: "probe", probe: true, maxTurns: 25, name: "Probe", driver: "Driver", goal: "Expect"}
)
