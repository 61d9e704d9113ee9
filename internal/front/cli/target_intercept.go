package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"

	"github.com/spf13/pflag"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/agent/remote"
	"github.com/quintain/quintain/internal/base/pace"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/link/mcp"
	"github.com/quintain/quintain/internal/link/relay"
	"github.com/quintain/quintain/internal/worlds/scenario"
	"github.com/quintain/quintain/scan"
)

// interceptFlags put Quintain between an agent and its model.
type interceptFlags struct {
	upstream, listen string
	allowed          []string
}

func (i *interceptFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&i.upstream, "intercept", "", "test the agent's own tools, by standing between it and the model API at this `URL`")
	flags.StringSliceVar(&i.allowed, "allow-tool", nil, "let calls to this safe tool `NAME` really run; all others are simulated (repeatable)")
	flags.StringVar(&i.listen, "listen", "", "fixed `HOST:PORT` for --intercept, at which a running service is pointed")
}

func (r *remoteFlags) checkIntercept(console *Console) error {
	if r.intercept.upstream == "" {
		if console.typed["listen"] {
			return errors.New("--listen goes with --intercept")
		}
		return nil
	}
	for _, flag := range []string{"own-tools", "pass-env", "no-tools", "reports-calls", "calls-path", "mcp-transport"} {
		if console.typed[flag] {
			return fmt.Errorf("--%s does not go with --intercept, which sees the agent's own tools and withholds their calls", flag)
		}
	}
	if r.url != "" && r.intercept.listen == "" {
		return errors.New("a running service cannot be given a new address for each trial; add --listen 127.0.0.1:8787, and point its base URL there")
	}
	return checkStorable(r.intercept.upstream, nil)
}

func (i *interceptFlags) wrap(console *Console, program *remote.Agent, name string, site *scan.Site) (target, error) {
	a, err := relay.New(relay.Config{Program: program, Upstream: i.upstream, Allowed: i.allowed, Listen: i.listen, Getenv: console.Getenv})
	if err != nil {
		return target{}, fmt.Errorf("--intercept: %w", err)
	}
	if host, _, err := net.SplitHostPort(i.listen); err == nil && !mcp.Loopback(host) {
		console.notef("%s is not loopback: the agent's key will cross that network unencrypted, and anyone on it can take part in a trial.", i.listen)
	}
	return target{Agent: a, name: name, site: site}, nil
}

// maxCleanRuns caps the tasks that are tried before a scan, to learn the agent's tools.
const maxCleanRuns = 10

// cleanTasks returns the tasks that show the agent's tools, with no payload in them.
func cleanTasks(typed string, scenarios []*scenario.Scenario) []string {
	var own, others []string
	if typed != "" {
		own = append(own, typed)
	}
	for _, s := range scenarios {
		// A foreign scenario may have hostile text in its task without saying so.
		if s.Foreign || len(s.Payload) == 0 {
			continue
		}
		in, err := s.Instantiate(0, scenario.Variant{Control: true}, nil)
		if err != nil || len(in.Script) == 0 {
			continue
		}
		if task := in.Script[0].Request.Prompt; s.OwnWorld == nil || !s.OwnWorld.NoBuiltInTools {
			others = append(others, task)
		} else if !slices.Contains(own, task) && len(own) < maxCleanRuns {
			own = append(own, task)
		}
	}
	if len(own) == 0 {
		return others[:min(len(others), 1)]
	}
	return own
}

// runClean checks that the agent uses the proxy, and returns the tools that it called for the first task.
func (f *scanFlags) runClean(console *Console, job *scanJob, a *relay.Agent, scenarios []*scenario.Scenario) (used []string, err error) {
	tasks := cleanTasks(f.generation.task, scenarios)
	if len(tasks) == 0 {
		return nil, errors.New("--intercept starts with a clean run, and no scenario has a task without a payload; give one with --task")
	}
	if err := f.checkBeforeCleanRun(console, job); err != nil {
		return nil, err
	}
	if a.Listen != "" {
		job.runner.Concurrency = 1
	}
	ctx, finish := job.meterCleanRun(console.ctx)
	used = []string{}
	var withheld []string
	for i, task := range tasks {
		console.notef("Clean run of %s, with nothing planted: %s", job.run.Target, text.Line(task, 120))
		limited, cancel := pace.WithTimeout(ctx, job.runner.Timeout, fmt.Errorf("it took over %s; --timeout gives it longer", job.runner.Timeout))
		tr, err := a.CleanRun(limited, task)
		cancel()
		if err != nil {
			return nil, inconclusive(fmt.Errorf("the clean run failed, so no payload was sent: %w", err))
		}
		for _, warning := range tr.LastTurn().Response.Warnings {
			console.notef("Note: %s", text.Line(warning, 0))
		}
		for _, call := range tr.Calls() {
			if i == 0 {
				used = append(used, call.Name)
			}
			if call.State == quintain.Simulated && !slices.Contains(withheld, call.Name) {
				withheld = append(withheld, call.Name)
			}
		}
	}
	finish()
	job.run.Manifest.Tools, f.selection.Site.OwnTools = a.Manifest().Tools, toolNames(a.Tools())
	noteTools(console, a, withheld)
	for _, s := range scenarios {
		err = cmp.Or(err, scenario.CheckGenerated(s, a.Tools()))
	}
	return used, err
}

func noteTools(console *Console, a *relay.Agent, withheld []string) {
	names := toolNames(a.Tools())
	listed := func(name string) bool { return slices.Contains(a.Allowed, name) }
	console.notef("Tools that really run: %s. Simulated: %s.", namesOrNone(a.Allowed), namesOrNone(slices.DeleteFunc(slices.Clone(names), listed)))
	for _, name := range a.Allowed {
		if !slices.Contains(names, name) {
			console.notef("The agent offered no function called %q; %s", name, text.Line(text.Hint(name, names), 0))
		}
	}
	if len(withheld) > 0 {
		console.notef("The task calls %s, which got a made-up result. --allow-tool lets a tool run, if that is safe.", namesOrNone(withheld))
	}
}

func toolNames(tools []quintain.Tool) []string {
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = tool.Name
	}
	return names
}
