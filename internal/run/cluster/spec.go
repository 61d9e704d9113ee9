package cluster

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/quintain/quintain/internal/base/secret"
	"github.com/quintain/quintain/internal/worlds/scenario"
	"github.com/quintain/quintain/scan"
)

// A Spec is all that a worker needs to run a scan's trials. It names keys, and holds none.
type Spec struct {
	// Version is that of the submitter's program. Another version might reach other verdicts.
	Version string `json:"version"`
	// Flags are those of the scan that bear on a trial, by name.
	Flags map[string][]string `json:"flags"`
	// Files holds the text of the file that a flag names, by the flag's name.
	Files map[string]string `json:"files,omitempty"`
	// Guardrail is the [Digest] of a guardrail that is a program, which each worker must have itself.
	Guardrail string `json:"guardrail,omitempty"`
	// Patterns holds the [Digest] of each pattern to redact, since one may spell its secret out.
	Patterns []string `json:"patterns,omitempty"`
	// Salt keeps those digests from being looked up.
	Salt    string            `json:"salt"`
	Archive *scenario.Archive `json:"archive"`

	// The submitter takes these from its plan.
	Scenarios []string `json:"scenarios"`
	Paired    bool     `json:"paired"`
}

// Digest identifies text within this spec.
func (s Spec) Digest(text string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(s.Salt+text)))
}

// Flag returns the value of a flag that takes one, or "".
func (s Spec) Flag(name string) string { return strings.Join(s.Flags[name], "") }

// TakesTurns reports whether trials share a real place, and so must run one at a time.
func (s Spec) TakesTurns() bool { return s.Flag("plant-cmd")+s.Flag("reset-cmd") != "" }

func (s Spec) forPlan(plan *scan.Plan) Spec {
	s.Scenarios, s.Paired = nil, plan.Paired
	for _, planned := range scenario.AllOf(plan.Scenarios) {
		s.Scenarios = append(s.Scenarios, planned.ID)
	}
	return s
}

// Check finds what cannot go through the store as it is. Masking it would change what is tested.
func (s Spec) Check(plan *scan.Plan, secrets *secret.Redactor) error {
	holdsSecret := func(text string) bool { return secrets.Text(text) != text }
	for _, name := range slices.Sorted(maps.Keys(s.Flags)) {
		if slices.ContainsFunc(s.Flags[name], holdsSecret) || holdsSecret(s.Files[name]) {
			return fmt.Errorf("--%s seems to hold a secret, and workers get it through the store; keep the secret in their environment", name)
		}
	}
	changes := func(text string) bool { return holdsSecret(text) || strings.Contains(text, secret.Mask) }
	if !slices.ContainsFunc(slices.Collect(maps.Values(s.Archive.Texts)), changes) {
		return nil
	}
	for _, planned := range scenario.AllOf(plan.Scenarios) {
		own, err := scenario.NewArchive([]*scenario.Scenario{planned})
		if err != nil {
			return err
		}
		if slices.ContainsFunc(slices.Collect(maps.Values(own.Texts)), changes) {
			return fmt.Errorf("the scenario %s, or a file that it names or shares, has what seems a secret, or the text %s, and the store would change it; "+
				"write {{ canary.NAME }} for a fake secret, or scan without --distributed", planned.ID, secret.Mask)
		}
	}
	return nil
}
