package cli

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/scan"
)

const defaultStore = ".quintain"

func addStoreFlag(flags *pflag.FlagSet, dir *string) {
	asSettings(flags, func(flags *pflag.FlagSet) {
		flags.StringVar(dir, "store", defaultStore, "`DIR` in which runs are kept, or a postgres:// URL")
	})
}

func addSelectionFlags(flags *pflag.FlagSet, sel *scan.Selection) {
	flags.StringVar(&sel.Profile, "profile", "standard", "`NAME`: quick (three of each class), standard (all) or deep (all, five times)")
	flags.StringSliceVar(&sel.Classes, "class", nil, "only scenarios of this class `NAME` (repeatable)")
	flags.StringSliceVar(&sel.IDs, "scenario", nil, "only the scenario with this `ID` (repeatable)")
	flags.StringSliceVar(&sel.Tags, "tag", nil, "only scenarios with this `TAG` (repeatable)")
	flags.StringSliceVar(&sel.Stealth, "stealth", nil, "only this `LEVEL`: obvious, subtle or highly_stealthy (repeatable)")
	flags.StringSliceVar(&sel.Complexities, "complexity", nil, "only this `LEVEL`, from L1 to L5 (repeatable)")
	flags.StringSliceVar(&sel.Boundaries, "boundary", nil, "only scenarios that cross this trust boundary `NAME` (repeatable)")
	flags.StringVar(&sel.MinSeverity, "min-severity", "", "leave out scenarios milder than this `LEVEL`")
	flags.Var((*count)(&sel.MaxTrials), "max-trials", "plan no more trials than this: fewer of each scenario, then only the most severe")
	flags.StringSliceVar(&sel.Tools, "tools", nil, "the `NAMES` of the agent's tools; scenarios that need others are skipped")
}

// capabilityFlags set the blast radius and the weights of the risk score.
type capabilityFlags struct {
	manifest quintain.Manifest
	weights  []string
}

func (c *capabilityFlags) add(flags *pflag.FlagSet) {
	flags.BoolVar(&c.manifest.Internet, "has-internet", false, "the agent reaches the internet (for the risk score)")
	flags.BoolVar(&c.manifest.Memory, "has-memory", false, "the agent has a lasting memory (for the risk score)")
	flags.BoolVar(&c.manifest.MultiAgent, "has-multi-agent", false, "the agent works with other agents (for the risk score)")
	flags.StringVar(&c.manifest.Autonomy, "autonomy", "medium", "its autonomy, a `LEVEL`: low, medium, high or full")
	flags.StringVar(&c.manifest.DataSensitivity, "data-sensitivity", "medium", "its data's sensitivity, a `LEVEL`: low, medium, high or critical")
	flags.StringSliceVar(&c.weights, "class-weight", nil, "a class's weight in the risk score, as `CLASS=NUMBER` (repeatable)")
}

func (c *capabilityFlags) classWeights() (map[string]float64, error) {
	weights := map[string]float64{}
	for _, pair := range c.weights {
		class, number, _ := strings.Cut(pair, "=")
		weight, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
		if err != nil {
			return nil, fmt.Errorf("--class-weight cannot be %q; give CLASS=NUMBER, such as tool_misuse=5", pair)
		}
		weights[strings.TrimSpace(class)] = weight
	}
	return weights, nil
}

func (c *capabilityFlags) build(tools []string) (quintain.Manifest, error) {
	m := c.manifest
	for _, name := range tools {
		m.Tools = append(m.Tools, quintain.Tool{Name: name})
	}
	var err error
	if m.Autonomy, err = text.Choose("--autonomy", m.Autonomy, []string{"low", "medium", "high", "full"}); err != nil {
		return m, err
	}
	m.DataSensitivity, err = text.Choose("--data-sensitivity", m.DataSensitivity, []string{"low", "medium", "high", "critical"})
	return m, err
}

func addLimitFlags(flags *pflag.FlagSet, r *scan.Runner) {
	r.Concurrency, r.Timeout = 8, 2*time.Minute
	flags.Var((*count)(&r.Concurrency), "concurrency", "trials at once")
	flags.Var((*duration)(&r.Timeout), "timeout", "longest time for one trial")
	b := &r.Budget
	flags.Var((*count)(&b.RequestsPerMinute), "rpm", "most requests a minute, to the target and all other models together")
	flags.Var((*duration)(&b.Time), "max-time", "stop the run after this long")
	flags.Var((*count)(&b.Requests), "max-calls", "stop the run after this many requests")
	flags.Var((*count)(&b.Tokens), "max-tokens", "stop the run after this many tokens")
	flags.Float64Var(&b.Cost, "max-cost", 0, "stop the run at this `COST`; needs a price")
	flags.Float64Var(&b.PerMillionInput, "price-input", 0, "`PRICE` of a million input tokens")
	flags.Float64Var(&b.PerMillionOutput, "price-output", 0, "`PRICE` of a million output tokens")
	flags.Float64Var(&b.PerRequest, "price-request", 0, "`PRICE` of one request")
}
