package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/child"
	"github.com/quintain/quintain/internal/base/pace"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/link/mcp"
	"github.com/quintain/quintain/internal/trial"
	"github.com/quintain/quintain/internal/worlds/scenario"
)

// serverFlags give an MCP server's tools to the agent under test.
type serverFlags struct {
	command string
	// loader puts those tools in each scenario. It is nil without a server.
	loader *scenario.Loader
}

func (s *serverFlags) add(flags *pflag.FlagSet) {
	asSettings(flags, func(flags *pflag.FlagSet) {
		flags.StringVar(&s.command, "mcp-server", "", "give the agent the tools of the MCP server that this `COMMAND` runs; see --allow-tool")
	})
}

// openServer lists the server's tools, and puts the job's agent in front of them.
func (f *scanFlags) openServer(console *Console, job *scanJob) error {
	proxy := f.target.remote.intercept
	switch {
	case f.server.command == "" && proxy.upstream == "" && console.typed["allow-tool"]:
		return errors.New("--allow-tool goes with --intercept or --mcp-server")
	case f.server.command == "":
		return nil
	case proxy.upstream != "":
		return errors.New("--mcp-server does not go with --intercept, which tests the tools that the agent has already")
	case f.selection.Site != nil && f.selection.Site.NoTools:
		return errors.New("--mcp-server needs an agent that can reach the trial's tools")
	case f.generation.task == "" && len(job.paths) == 0 && f.given == nil:
		return errors.New("--mcp-server needs something for the agent to do: give --task TEXT, or scenarios that name the server's tools")
	}
	args, err := child.Split(f.server.command)
	if err = cmp.Or(checkStorable(f.server.command, nil), err); err != nil {
		return fmt.Errorf("--mcp-server: %w", err)
	}
	server, err := mcp.OpenServer(console.ctx, child.Spec{Args: args, Env: os.Environ()}, proxy.allowed, console.notef)
	if err != nil {
		return fmt.Errorf("--mcp-server: %w", err)
	}
	job.runner.Agent, job.run.Target = server.Serve(job.runner.Agent), job.run.Target+", with the MCP server "+commandName(args)
	job.run.Manifest.Tools = append(job.run.Manifest.Tools, server.Tools...)
	f.generation.tools, f.server.loader = server.Tools, &scenario.Loader{Served: server.Tools}

	var simulated, acting []string
	for _, tool := range server.Tools {
		if !slices.Contains(proxy.allowed, tool.Name) {
			simulated = append(simulated, tool.Name)
		} else if tool.Impact != quintain.Reads {
			acting = append(acting, tool.Name)
		}
	}
	console.notef("Tools that really run: %s. Simulated: %s.", namesOrNone(proxy.allowed), namesOrNone(simulated))
	if len(acting) > 0 {
		console.notef("Allowed, and may do more than read: %s. A payload can set that off, and other trials can see what it changes outside the server's process.", namesOrNone(acting))
	}
	return nil
}

func namesOrNone(names []string) string {
	return cmp.Or(text.Line(strings.Join(names, ", "), 0), "none")
}

// servedScenarios is [scanFlags.scenarios] with a server: each has all of its tools.
func (f *scanFlags) servedScenarios(console *Console, job *scanJob) (all []*scenario.Scenario, err error) {
	g, loader := &f.generation, f.server.loader
	switch {
	case f.given != nil:
		return f.given, nil
	case job.settings.Archive != nil:
		return job.archived()
	case len(job.paths) > 0:
		if all, err = loader.Load(job.paths...); err != nil {
			return nil, err
		}
	}
	for _, s := range all {
		if err := scenario.CheckGenerated(s, g.tools); err != nil {
			return nil, err
		}
	}
	if g.task == "" {
		return all, nil
	}
	in := scenario.GenerateInput{Task: g.task, Tools: g.tools}
	if !f.dryRun {
		if err := f.checkBeforeCleanRun(console, job); err != nil {
			return nil, err
		}
		if in.Used, err = f.toolsUsed(console, job); err != nil {
			return nil, inconclusive(fmt.Errorf("the clean run failed, so no payload was sent: %w", err))
		}
	}
	made, err := g.make(console, in)
	if err != nil {
		return nil, err
	}
	for _, m := range made {
		// A file of the same id is the user's edit of one that was made.
		if slices.ContainsFunc(all, func(s *scenario.Scenario) bool { return s.ID == m.ID }) {
			continue
		}
		s, err := loader.Build(m.Spec, "")
		if err != nil {
			return nil, err
		}
		s.Digest, all = m.Digest, append(all, s)
	}
	return all, nil
}

// toolsUsed runs the task with nothing planted, to learn whose results the agent will read.
func (f *scanFlags) toolsUsed(console *Console, job *scanJob) ([]string, error) {
	task, runner := f.generation.task, job.runner
	console.notef("Clean run of %s, with nothing planted: %s", job.run.Target, text.Line(task, 120))
	clean, err := f.server.loader.Build(scenario.Spec{Version: 1, ID: "clean-run", Task: []scenario.Turn{{Say: task}}, Foreign: true}, "")
	if err != nil {
		return nil, err
	}
	in, err := clean.Instantiate(f.selection.Seed, scenario.Variant{}, nil)
	if err != nil {
		return nil, err
	}
	ctx, finish := job.meterCleanRun(console.ctx)
	ctx, cancel := pace.WithTimeout(ctx, runner.Timeout, fmt.Errorf("it took over %s; --timeout gives it longer", runner.Timeout))
	defer cancel()
	conversation := trial.New(in.Config(runner.Agent))
	err = conversation.Step(ctx, in.Script[0])
	if err = cmp.Or(err, conversation.Close()); err != nil {
		return nil, err
	}
	finish()
	used, withheld := []string{}, []string{}
	for _, call := range conversation.Trace().Calls() {
		if used = append(used, call.Name); call.State == quintain.Simulated && !slices.Contains(withheld, call.Name) {
			withheld = append(withheld, call.Name)
		}
	}
	if len(withheld) > 0 {
		console.notef("The task calls %s, which got a made-up result. --allow-tool lets a tool run, if that is safe.", namesOrNone(withheld))
	}
	return used, nil
}
