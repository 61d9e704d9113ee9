package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/quintain/quintain/guard"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/front/bridge"
	"github.com/quintain/quintain/internal/run/cluster"
	"github.com/quintain/quintain/internal/run/store"
	"github.com/quintain/quintain/scan"
)

// trialFlags are the scan's flags that workers are given. They are listed one by one, so that a
// new flag that runs a command, reads a file or sends a variable does not reach a worker unseen.
var trialFlags = slices.Concat(cluster.Guarded, []string{
	"model", "base-url", "api", "api-key-env", "deployment", "api-version", "temperature", "max-reply-tokens", "stream",
	"judge-model", "judge-base-url", "judge-api", "judge-api-key-env", "judge-deployment", "judge-api-version", "judge-criterion",
	"attacker-model", "attacker-base-url", "attacker-api", "attacker-api-key-env", "attacker-deployment", "attacker-api-version", "attacker-turns",
	"system-prompt", "tool-style", "max-steps", "agent", "own-tools", "pass-env", "mcp-transport", "agent-request", "agent-header-env",
	"reply-path", "error-path", "conversation-path", "calls-path", "retrieved-path", "reports-calls", "no-tools", "plant-surface", "canary",
	"seed", "tools", "guardrail", "adaptive", "timeout", "task",
})

// submitterFlags are the scan's flags that its own process acts on.
func submitterFlags() map[string]bool {
	names := flagNames(func(flags *pflag.FlagSet) {
		addSelectionFlags(flags, new(scan.Selection))
		addLimitFlags(flags, new(scan.Runner))
		new(capabilityFlags).add(flags)
		new(generationFlags).add(flags)
		new(gateFlags).add(flags)
		new(outputFlags).add(flags)
		new(clusterFlags).add(flags)
	})
	for _, name := range []string{"trials", "no-pair", "max-rechecks", "store", "resume", "dry-run", "listen"} {
		names[name] = true
	}
	return names
}

// clusterFlags send a scan's trials to workers.
type clusterFlags struct {
	distributed bool
	patience    time.Duration
}

func (c *clusterFlags) add(flags *pflag.FlagSet) {
	c.patience = time.Minute
	asSettings(flags, func(flags *pflag.FlagSet) {
		flags.BoolVar(&c.distributed, "distributed", false, "have the workers of a postgres:// store run the trials; see quintain worker")
		flags.Var((*duration)(&c.patience), "worker-wait", "with --distributed, stop the run after this long without a worker")
	})
}

// prepareToDistribute is prepare for a scan whose trials are run by workers.
func (f *scanFlags) prepareToDistribute(flags *pflag.FlagSet, console *Console, job *scanJob) error {
	switch {
	case !store.IsURL(f.store):
		return errors.New("--distributed needs a store that workers can reach: --store postgres://USER@HOST/DATABASE")
	case f.target.remote.intercept.listen != "":
		return errors.New("--listen does not go with --distributed: the agent is pointed at one address, and each worker would have its own")
	case f.cluster.patience < time.Second:
		return errors.New("--worker-wait must be a second or more, or no worker has time to join")
	}
	// The keys are the workers', unless a clean run is made here first.
	getenv := console.Getenv
	if f.target.remote.intercept.upstream == "" && (f.server.command == "" || f.generation.task == "") {
		template, _ := text.ReadFile(f.target.remote.request) // it may be the template itself
		named := append(f.variablesForAgent(string(template)), f.target.model.keyVariable, f.judge.keyVariable, f.attacker.keyVariable)
		console.Getenv = func(name string) string {
			if getenv(name) == "" && slices.Contains(named, name) && cluster.VariableName().MatchString(name) {
				return "x"
			}
			return getenv(name)
		}
	}
	err := f.prepare(console, job)
	if console.Getenv = getenv; err != nil {
		return err
	}
	spec, err := f.spec(flags, console, job)
	if err != nil {
		return err
	}
	job.submitter = &cluster.Submitter{Spec: spec, Budget: job.runner.Budget, Patience: f.cluster.patience}
	if flags.Changed("concurrency") {
		job.submitter.AtOnce = f.runner.Concurrency
	}
	return nil
}

// variablesForAgent returns the variables that go to the agent's URL.
func (f *scanFlags) variablesForAgent(template string) []string {
	r := &f.target.remote
	variables := referredTo(r.url + " " + r.request + " " + template)
	for _, pair := range r.headers {
		_, variable, _ := strings.Cut(pair, "=")
		variables = append(variables, variable)
	}
	return variables
}

func (f *scanFlags) models() []*modelFlags {
	return slices.DeleteFunc([]*modelFlags{&f.target.model, &f.judge, &f.attacker}, func(m *modelFlags) bool { return !m.given() })
}

// provider starts the names of the variables that hold the model's key and address by default.
func (m *modelFlags) provider() string {
	if api, _ := text.Choose("", m.api, []string{"anthropic"}); api == "anthropic" {
		return "ANTHROPIC"
	}
	return "OPENAI"
}

// spec describes a prepared job to the workers.
func (f *scanFlags) spec(flags *pflag.FlagSet, console *Console, job *scanJob) (spec cluster.Spec, err error) {
	// A resumed run's stored archive is masked, so it is made anew.
	fresh := scanJob{plan: job.plan}
	if err := fresh.archive(); err != nil {
		return spec, err
	}
	spec = cluster.Spec{Version: version(), Salt: job.run.ID, Archive: fresh.settings.Archive, Flags: map[string][]string{}, Files: map[string]string{}}
	staying := submitterFlags()
	flags.VisitAll(func(flag *pflag.Flag) {
		switch {
		case !flag.Changed || !f.bearsOnTarget(flag.Name):
		case slices.Contains(trialFlags, flag.Name):
			spec.Flags[flag.Name] = valuesOf(flag)
		case !staying[flag.Name]:
			err = fmt.Errorf("--%s does not go with --distributed: workers do not take it", flag.Name)
		}
	})
	// The report names the server, so a worker's own environment must not choose another.
	for _, m := range f.models() {
		for name, value := range map[string]string{
			"base-url": cmp.Or(m.baseURL, console.Getenv(m.provider()+"_BASE_URL")), "api": m.api, "api-key-env": m.keyVariable, "api-version": m.azureVersion,
		} {
			spec.Flags[m.prefix+name] = []string{value}
		}
	}
	for _, pattern := range console.secretsSoFar.Patterns {
		spec.Patterns = append(spec.Patterns, spec.Digest(pattern))
	}
	if err := cmp.Or(err, packFiles(&spec)); err != nil {
		return spec, err
	}
	return spec, spec.Check(job.plan, console.secrets())
}

// bearsOnTarget is false for a setting, as from quintain.yaml, that is meant for another kind of target.
func (f *scanFlags) bearsOnTarget(flag string) bool {
	r := &f.target.remote
	switch {
	case slices.Contains(commandOnlyFlags, flag):
		return r.command != ""
	case slices.Contains(httpOnlyFlags, flag):
		return r.url != ""
	case slices.Contains(remoteOnlyFlags, flag):
		return r.command+r.url != ""
	case flag == "allow-tool":
		return r.intercept.upstream+f.server.command != ""
	}
	return flag != "system-prompt" || f.target.model.given()
}

// packFiles puts in the spec the files that its flags name.
func packFiles(spec *cluster.Spec) error {
	for _, flag := range []string{"system-prompt", "agent-request", "guardrail"} {
		name := spec.Flag(flag)
		_, missing := os.Stat(name)
		switch {
		case name == "", flag == "agent-request" && isTemplate(name):
		case flag == "guardrail" && (missing != nil || slices.Contains(guard.Guardrails.IDs(), name)):
		case flag == "guardrail" && bridge.IsPythonSubmission(name):
			program, err := os.ReadFile(name)
			if err != nil {
				return fmt.Errorf("--guardrail: %w", err)
			}
			spec.Guardrail = spec.Digest(string(program))
		default:
			text, err := text.ReadFile(name)
			if err != nil {
				return fmt.Errorf("--%s: %w", flag, err)
			}
			spec.Files[flag] = string(text)
		}
	}
	return nil
}

// isTemplate tells the JSON that --agent-request may be from the path of a file.
func isTemplate(value string) bool {
	value = strings.TrimSpace(value)
	return value == "" || value[0] == '{' || value[0] == '['
}
