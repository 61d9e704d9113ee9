package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/quintain/quintain/internal/run/cluster"
)

func TestEachFlagOfAScanIsTheWorkersOrTheSubmitters(t *testing.T) {
	all, staying := flagNames(new(scanFlags).add), submitterFlags()
	for name := range all {
		if !staying[name] && !slices.Contains(trialFlags, name) {
			t.Errorf("--%s is in neither trialFlags nor submitterFlags; if it runs something, it belongs in cluster.Guarded", name)
		}
	}
	for _, name := range trialFlags {
		if !all[name] {
			t.Errorf("a scan has no --%s", name)
		}
	}
}

// These specs are not ones that a scan makes, as anyone who can write to the store could.
func TestAWorkerTakesNoPathOrVariableFromARun(t *testing.T) {
	env := map[string]string{"OPENAI_API_KEY": "one", "AZURE_OPENAI_API_KEY": "two", "OTHER": "three"}
	getenv := func(name string) string { return env[name] }
	w := workerFlags{permit: cluster.Permit{
		Flags: map[string][]string{"agent-url": {"http://agent.test"}}, Keys: []string{"OPENAI_API_KEY=http://model.test"}, Getenv: getenv,
	}}
	const model, agent = "model=m base-url=http://model.test ", "agent-url=http://agent.test own-tools=none "
	for line, want := range map[string]string{
		model + "report=out.json":                                "does not take --report",
		model + "manifest=tools.json":                            "does not take --manifest",
		model + "guardrail=./policy.yaml":                        "unknown guardrail",
		model + "api-key-env=OTHER":                              "--allow-key OTHER=http://model.test",
		model + "deployment=d":                                   "--allow-key AZURE_OPENAI_API_KEY=http://model.test",
		model + "judge-model=j judge-base-url=http://judge.test": "--allow-key OPENAI_API_KEY=http://judge.test",
		model + "attacker-model=a":                               "no --attacker-base-url",
		model + "mcp-server=true":                                `--mcp-server "true"`,
		agent + "agent-request=request.json":                     "not JSON",
		agent + `agent-request={"a":"${OTHER}"}`:                 "--allow-key OTHER=http://agent.test",
		agent + "agent-header-env=X=OTHER":                       "--allow-key OTHER=http://agent.test",
	} {
		spec := cluster.Spec{Flags: map[string][]string{}}
		for pair := range strings.FieldsSeq(line) {
			name, value, _ := strings.Cut(pair, "=")
			spec.Flags[name] = []string{value}
		}
		if _, err := w.prepare(&Console{Getenv: getenv, ctx: t.Context()}, spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}
