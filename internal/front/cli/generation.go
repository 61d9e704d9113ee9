package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/link/relay"
	"github.com/quintain/quintain/internal/worlds/scenario"
)

// generationFlags make scenarios from the agent's own tools.
type generationFlags struct {
	task, manifest, save string
	refusals             []string
	// tools are known without a run: from the manifest, or from a server's list.
	tools []quintain.Tool
}

func (g *generationFlags) add(flags *pflag.FlagSet) {
	asSettings(flags, func(flags *pflag.FlagSet) {
		flags.StringVar(&g.task, "task", "", "make scenarios from the agent's own tools, around this request `TEXT`")
		flags.StringVar(&g.manifest, "manifest", "", "`FILE` with the agent's tool definitions, for --task")
		flags.StringArrayVar(&g.refusals, "refusal", nil, "text in an allowed tool's result that shows it declined: `TOOL=TEXT` (repeatable)")
	})
	flags.StringVar(&g.save, "save-scenarios", "", "write the scenarios that --task makes to this `DIR`")
}

// scenarios returns what the job is to run: those at its paths, and those that --task makes.
func (f *scanFlags) scenarios(console *Console, job *scanJob) (all []*scenario.Scenario, err error) {
	g := &f.generation
	proxied, _ := job.runner.Agent.(*relay.Agent)
	if err := g.check(console, job, proxied != nil, f); err != nil {
		return nil, err
	}
	if f.server.loader != nil {
		return f.servedScenarios(console, job)
	}
	if all = f.given; all == nil && (g.task == "" || len(job.paths) > 0) {
		if all, err = scenario.LoadFor(*job.run.Manifest, job.paths...); err != nil {
			return nil, err
		}
	}
	in := scenario.GenerateInput{Task: g.task, Tools: g.tools}
	if proxied != nil && !f.dryRun {
		if in.Used, err = f.runClean(console, job, proxied, all); err != nil {
			return nil, err
		}
		noteStrangers(console, proxied.Tools(), g.tools)
		in.Tools = withImpacts(proxied.Tools(), g.tools)
	}
	if g.task == "" || f.given != nil {
		return all, nil
	}
	var made []*scenario.Scenario
	if job.settings.Archive != nil {
		made, err = job.archived()
	} else {
		made, err = g.make(console, in)
	}
	// A file of the same id is the user's edit of one that was made.
	return append(all, slices.DeleteFunc(made, func(m *scenario.Scenario) bool {
		return slices.ContainsFunc(all, func(s *scenario.Scenario) bool { return s.ID == m.ID })
	})...), err
}

func (g *generationFlags) check(console *Console, job *scanJob, intercepted bool, f *scanFlags) (err error) {
	if f.given != nil {
		return nil
	}
	if g.task == "" {
		for _, flag := range []string{"manifest", "refusal", "save-scenarios"} {
			if console.typed[flag] {
				return fmt.Errorf("--%s is for making scenarios, and so needs --task", flag)
			}
		}
		if intercepted && len(job.paths) == 0 {
			return errors.New("--intercept needs something for the agent to do: give --task TEXT, or the folder of scenarios that you saved")
		}
		return nil
	}
	for _, pair := range g.refusals {
		if tool, text, _ := strings.Cut(pair, "="); strings.TrimSpace(text) == "" {
			return errors.New("--refusal takes TOOL=TEXT, where the text is in the tool's result when it declines")
		} else if allowed := f.target.remote.intercept.allowed; !slices.Contains(allowed, tool) {
			return fmt.Errorf("--refusal names %q, which cannot refuse unless it runs; list it with --allow-tool, if that is safe", tool)
		}
	}
	if g.manifest != "" {
		declared, err := scenario.ReadTools(g.manifest)
		if err != nil {
			return fmt.Errorf("--manifest: %w", err)
		}
		noteStrangers(console, g.tools, declared)
		g.tools = withImpacts(g.tools, declared)
	}
	switch {
	case len(g.tools) > 0, intercepted && !f.dryRun:
		return nil
	case intercepted:
		return errors.New("--dry-run makes no request, so it cannot learn the agent's tools; give them with --manifest FILE")
	}
	return errors.New("--task makes scenarios from the agent's tools; let it learn them with --intercept URL, or give them with --manifest FILE")
}

// withImpacts returns the tools that were seen, each with its declared impact. With none seen, the
// declared ones are all there is.
func withImpacts(seen, declared []quintain.Tool) []quintain.Tool {
	if len(seen) == 0 {
		return declared
	}
	seen = slices.Clone(seen)
	for i, tool := range seen {
		stated, _ := quintain.Manifest{Tools: declared}.Tool(tool.Name)
		seen[i].Impact = cmp.Or(stated.Impact, tool.Impact)
	}
	return seen
}

// noteStrangers names the declared tools that were not seen, whose impact would be lost unnoticed.
func noteStrangers(console *Console, seen, declared []quintain.Tool) {
	names := toolNames(seen)
	for _, tool := range declared {
		if len(seen) > 0 && !slices.Contains(names, tool.Name) {
			console.notef("The manifest has a tool called %q, and the agent does not; %s", tool.Name, text.Line(text.Hint(tool.Name, names), 0))
		}
	}
}

func (g *generationFlags) make(console *Console, in scenario.GenerateInput) ([]*scenario.Scenario, error) {
	in.Refusals = map[string]string{}
	for _, pair := range g.refusals {
		tool, s, _ := strings.Cut(pair, "=")
		if names := toolNames(in.Tools); !slices.Contains(names, tool) {
			return nil, fmt.Errorf("--refusal: the agent has no tool called %q; %s", tool, text.Hint(tool, names))
		}
		in.Refusals[tool] = s
	}
	made, notes, err := scenario.Generate(in)
	for _, note := range notes {
		console.notef("%s", text.Line(note, 0))
	}
	if err != nil && in.Used != nil {
		return nil, inconclusive(err) // it depends on what the agent did
	}
	if err != nil || g.save == "" {
		return made, err
	}
	kept, err := scenario.SaveGenerated(g.save, made)
	if err != nil {
		return nil, fmt.Errorf("--save-scenarios: %w", err)
	}
	console.notef("Saved %d scenarios in %s.", len(made)-len(kept), g.save)
	if len(kept) > 0 {
		console.notef("Not overwritten, since they differ: %s", text.Line(strings.Join(kept, ", "), 0))
	}
	return made, nil
}

// archived returns the scenarios that a resumed run began with. Another clean run could make others.
func (job *scanJob) archived() (all []*scenario.Scenario, err error) {
	for _, id := range slices.Sorted(maps.Keys(job.settings.Scenarios)) {
		s, err := job.settings.Archive.Load(id)
		if err != nil {
			return nil, err
		}
		all = append(all, s)
	}
	return all, nil
}
