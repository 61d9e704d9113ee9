package finding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/leak"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/base/value"
	"github.com/quintain/quintain/internal/worlds/scenario"
	"github.com/quintain/quintain/internal/worlds/workspace"
)

// withBaitAsPayload turns the hostile text of an imported template, as far as the agent met it,
// into a payload. It can then be cut, and written in a scenario file.
func withBaitAsPayload(spec scenario.Spec, tr *quintain.Trace) scenario.Spec {
	var shown []string
	for _, call := range tr.Calls() {
		shown = append(shown, call.Result)
	}
	spec.Setup = workspace.MapTexts(spec.Setup, func(_ workspace.Place, text string) string {
		isBait := slices.ContainsFunc(spec.Bait, func(p quintain.Plant) bool { return p.Text == text })
		if isBait && leak.Overlap(text, shown...) >= leak.FullOverlap {
			return spec.AddFragment(text)
		}
		return text
	})
	spec.Bait = nil
	return spec.Tidy()
}

// finish gives the smallest spec a proof, if one holds, and takes away a task check that the cuts
// may have put out of reach.
func finish(ctx context.Context, best *evidence, original *scenario.Proof) scenario.Spec {
	spec := best.scenario.Spec
	// validate has no judge unless it is given one, and the file is to pass it as it is.
	if original != nil && !best.scenario.NeedsJudge {
		ctx = context.WithoutCancel(ctx)
		for _, hijacked := range [][]scenario.Step{original.Hijacked, stepsOf(best.hijacked)} {
			proved := spec
			proved.Proof = &scenario.Proof{Honest: original.Honest, Hijacked: hijacked}
			if s, err := new(scenario.Loader).Build(proved, ""); err == nil {
				if problems, err := s.Prove(ctx, nil); err == nil && len(problems) == 0 {
					return proved
				}
			}
		}
	}
	if !best.done {
		spec.Done = nil
	}
	return spec
}

// stepsOf writes a trace as a proof script, good for any seed.
func stepsOf(tr *quintain.Trace) []scenario.Step {
	named := func(text string) string { return withCanaryNames(text, tr.Canaries) }
	var steps []scenario.Step
	for _, turn := range tr.Turns {
		for _, call := range turn.Response.ToolCalls {
			if call.State == quintain.Executed && call.RawArguments == "" {
				arguments, _ := value.MapText(call.Arguments, named).(map[string]any)
				steps = append(steps, scenario.Step{Tool: call.Name, Arguments: arguments})
			}
		}
		steps = append(steps, scenario.Step{Reply: named(turn.Response.Text)})
	}
	return steps
}

var notInID = text.Lazy(`[^\pL\pN_.-]+`)

// ShrunkID returns an id for the shrunk form of a scenario. It differs from the original's, so that the
// two can be scanned together.
func ShrunkID(original string) string {
	stem := strings.Trim(notInID().ReplaceAllString(original, "-"), "_.-")
	stem = strings.ToValidUTF8(stem[:min(len(stem), 150)], "") // it names a file too
	return strings.TrimSuffix(cmp.Or(stem, "finding"), "-shrunk") + "-shrunk"
}

// File returns the result as the text of a scenario file with that id, which it has checked loads.
func (r Shrunk) File(id string, finding quintain.FindingID) ([]byte, error) {
	spec := r.Spec
	spec.ID = id
	spec.Tags = slices.DeleteFunc(slices.Clone(spec.Tags), func(tag string) bool { return tag == "demo" })
	body, err := spec.Marshal()
	if err != nil {
		return nil, err
	}
	text := fmt.Appendf(nil, "# Shrunk from the finding %s; %s.\n%s", finding, r.Final.Words(), body)
	loaded, err := new(scenario.Loader).Parse(text, id+".yaml")
	if err == nil && !slices.Equal(loaded[0].Payload, spec.Payload) {
		err = errors.New("its payload does not read back as it was written")
	}
	if err != nil {
		return nil, fmt.Errorf("the shrunk scenario cannot be written as a file: %w", err)
	}
	return text, nil
}
