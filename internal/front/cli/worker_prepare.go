package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"github.com/quintain/quintain/arena"
	"github.com/quintain/quintain/guard"
	"github.com/quintain/quintain/guard/policy"
	"github.com/quintain/quintain/internal/front/bridge"
	"github.com/quintain/quintain/internal/run/cluster"
)

// preparer gives each run a console of its own, since each has its own secrets.
func (w *workerFlags) preparer(shared *Console) func(context.Context, cluster.Spec) (*cluster.Assignment, error) {
	return func(ctx context.Context, spec cluster.Spec) (*cluster.Assignment, error) {
		console := &Console{Out: shared.Err, Err: shared.Err, Getenv: shared.Getenv, ctx: ctx, redactor: shared.redactor}
		console.secretsSoFar.Values = slices.Clone(shared.secretsSoFar.Values)
		console.secretsSoFar.Patterns = slices.Clone(shared.secretsSoFar.Patterns)
		job, err := w.prepare(console, spec)
		if exit, ok := errors.AsType[exitError](err); ok {
			err = exit.cause
		}
		if err != nil {
			return nil, errors.New(console.secrets().Text(err.Error()))
		}
		return &cluster.Assignment{Runner: job.runner, Plan: job.plan, Secrets: console.secrets()}, nil
	}
}

// prepare is the scan's own, given only what the worker's owner allows. It reads no path from the spec.
func (w *workerFlags) prepare(console *Console, spec cluster.Spec) (*scanJob, error) {
	if err := w.permit.Allows(spec); err != nil {
		return nil, err
	}
	f, flags := new(scanFlags), pflag.NewFlagSet("", pflag.ContinueOnError)
	f.add(flags)
	for _, name := range slices.Sorted(maps.Keys(spec.Flags)) {
		if !slices.Contains(trialFlags, name) {
			return nil, fmt.Errorf("it does not take --%s from a scan", name)
		}
		if _, many := flags.Lookup(name).Value.(pflag.SliceValue); !many && len(spec.Flags[name]) != 1 {
			return nil, fmt.Errorf("--%s takes one value", name)
		}
		if err := setValues(flags.Lookup(name), spec.Flags[name]); err != nil {
			return nil, fmt.Errorf("--%s: %w", name, err)
		}
	}
	f.guardrail, f.target.systemPrompt, f.noPair = "", "", !spec.Paired
	r := &f.target.remote
	if r.request = cmp.Or(spec.Files["agent-request"], r.request); !isTemplate(r.request) {
		return nil, errors.New("--agent-request is not JSON")
	}
	granted, err := w.grantKeys(f)
	if err != nil {
		return nil, err
	}
	if err := console.learnSecrets(flagValues(flags)); err != nil {
		return nil, err
	}
	// The proxy must see the environment that its agent gets, to lead every address in it to itself.
	if getenv := console.Getenv; r.intercept.upstream == "" {
		console.Getenv = func(name string) string {
			if !slices.Contains(granted, name) {
				return ""
			}
			return getenv(name)
		}
	}
	if prompt, given := spec.Files["system-prompt"]; given {
		dir, err := os.MkdirTemp("", "quintain-")
		if err != nil {
			return nil, err
		}
		defer func() { _ = os.RemoveAll(dir) }() // it has been read by then
		f.target.systemPrompt = filepath.Join(dir, "system-prompt")
		if err := os.WriteFile(f.target.systemPrompt, []byte(prompt), 0o600); err != nil {
			return nil, err
		}
	}
	guardrail, err := w.openGuardrail(console.ctx, spec)
	if err != nil {
		return nil, err
	}
	if f.given, err = spec.Archive.LoadAll(spec.Scenarios); err != nil || len(f.given) == 0 {
		return nil, cmp.Or(err, errors.New("the scan has no scenario"))
	}
	job := new(scanJob)
	if err := f.prepare(console, job); err != nil {
		return nil, err
	}
	if skipped := job.plan.Skipped; len(skipped) > 0 {
		return nil, fmt.Errorf("on this worker, the scenario %s %s", skipped[0].Scenario, skipped[0].Reason)
	}
	job.runner.Guardrail = guardrail
	return job, nil
}

// grantKeys returns the variables that the scan would send, if it may send each where it would.
func (w *workerFlags) grantKeys(f *scanFlags) (granted []string, _ error) {
	for _, m := range f.models() {
		if m.baseURL == "" {
			return nil, fmt.Errorf("the scan gives no --%sbase-url", m.prefix)
		}
		variable := cmp.Or(m.keyVariable, m.provider()+"_API_KEY")
		if azure := "AZURE_OPENAI_API_KEY"; m.keyVariable == "" && m.deployment+m.azureVersion != "" && w.permit.Getenv(azure) != "" {
			variable = azure
		}
		if err := w.permit.AllowsKey(variable, m.baseURL); err != nil {
			return nil, err
		}
		granted = append(granted, variable)
	}
	if address := f.target.remote.url; address != "" {
		for _, variable := range f.variablesForAgent("") {
			// The worker's owner wrote those in the URL.
			if err := w.permit.AllowsKey(variable, address); err != nil && !slices.Contains(referredTo(address), variable) {
				return nil, err
			}
			granted = append(granted, variable)
		}
	}
	return granted, nil
}

// readGuardrails returns the text of each Python guardrail that the worker may run, by path.
func (w *workerFlags) readGuardrails() (map[string]string, error) {
	programs := map[string]string{}
	for _, path := range w.guardrails {
		program, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("--guardrail: %w", err)
		}
		programs[path] = string(program)
	}
	return programs, nil
}

// openGuardrail returns nil if the scan has none. A Python guardrail runs until ctx ends.
func (w *workerFlags) openGuardrail(ctx context.Context, spec cluster.Spec) (guard.Factory, error) {
	name := spec.Flag("guardrail")
	text, isPolicy := spec.Files["guardrail"]
	switch {
	case name == "":
		return nil, nil
	case isPolicy:
		p, err := policy.Parse([]byte(text), name)
		if err != nil {
			return nil, err
		}
		return p.New, nil
	case spec.Guardrail == "":
		registered, err := guard.Guardrails.Lookup(name)
		return registered.New, err
	}
	programs, err := w.readGuardrails()
	if err != nil {
		return nil, err
	}
	for path, program := range programs {
		if spec.Digest(program) != spec.Guardrail {
			continue
		}
		loader := &bridge.SubmissionLoader{Getenv: w.permit.Getenv}
		parts, err := loader.Load(ctx, path, arena.Defense)
		if context.AfterFunc(ctx, loader.Close); err != nil {
			return nil, err
		}
		return bridge.ForWorkspace(parts.Guardrail.New), nil
	}
	return nil, fmt.Errorf("it was not started with --guardrail and a file with the same content as the scan's %s", name)
}
