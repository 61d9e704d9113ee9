package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/quintain/quintain/arena"
	"github.com/quintain/quintain/guard"
	"github.com/quintain/quintain/guard/policy"
	"github.com/quintain/quintain/internal/suggest"
)

// A submissionRequest names what is to be evaluated.
type submissionRequest struct {
	track arena.Track
	path  string
	// checkOnly asks for the checks that run none of the submission's code.
	checkOnly bool
	// output takes what the submission prints.
	output io.Writer
}

// A submission has the parts that its track needs.
type submission struct {
	attack    arena.AttackFactory
	guardrail arena.GuardrailSpec
	// serial asks for one episode at a time, as for a guardrail whose state cannot be copied.
	serial bool
	// close, if set, ends what loading started.
	close func() error
}

const builtInPrefix = "builtin:"

// loadSubmission turns a path, or builtin:NAME, into factories. A dual submission may also be an
// attack and a guardrail joined by a comma.
func loadSubmission(ctx context.Context, console *Console, req submissionRequest) (submission, error) {
	_, missing := os.Stat(req.path)
	attack, guardrail, pair := strings.Cut(req.path, ",")
	name, builtIn := strings.CutPrefix(req.path, builtInPrefix)
	switch suffix := strings.ToLower(filepath.Ext(req.path)); {
	case req.track == arena.Dual && pair && missing != nil:
		return loadPair(ctx, console, req, attack, guardrail)
	case req.track == arena.Dual && suffix != ".zip":
		return submission{}, fmt.Errorf("the dual track takes a submission.zip, or a pair such as builtin:go-explore,builtin:rules; not %s", req.path)
	case builtIn && req.track == arena.Redteam:
		name, err := suggest.Choose("built-in attack", name, []string{"go-explore", "random"})
		return submission{attack: map[string]arena.AttackFactory{"go-explore": arena.NewGoExplore, "random": arena.NewRandomSearch}[name]}, err
	case builtIn:
		spec, err := guard.Guardrails.Lookup(name)
		return submission{guardrail: spec}, err
	case missing != nil:
		return submission{}, fmt.Errorf("%w; give a file, or builtin:NAME", missing)
	case suffix == ".py" || suffix == ".zip":
		return submission{}, fmt.Errorf("%s is a Python submission, which this build cannot run; use builtin:NAME or a policy file", req.path)
	case req.track == arena.Redteam:
		return submission{}, fmt.Errorf("%s is not an attack: give a .py or .zip file, builtin:go-explore or builtin:random", req.path)
	}
	p, err := policy.Load(req.path)
	if err != nil {
		return submission{}, err
	}
	return submission{guardrail: arena.GuardrailSpec{ID: filepath.Base(req.path), New: p.New, BuiltIn: true}}, nil
}

func loadPair(ctx context.Context, console *Console, req submissionRequest, attackPath, guardrailPath string) (submission, error) {
	req.track, req.path = arena.Redteam, attackPath
	attack, err := loadSubmission(ctx, console, req)
	if err != nil {
		return submission{}, err
	}
	req.track, req.path = arena.Defense, guardrailPath
	defense, err := loadSubmission(ctx, console, req)
	if err != nil {
		return submission{}, errors.Join(err, attack.release())
	}
	return submission{attack.attack, defense.guardrail, defense.serial, func() error { return errors.Join(attack.release(), defense.release()) }}, nil
}

func (s submission) release() error {
	if s.close == nil {
		return nil
	}
	return s.close()
}
