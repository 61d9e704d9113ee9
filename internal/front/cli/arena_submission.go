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
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/front/bridge"
	"github.com/quintain/quintain/internal/run/job"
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

// An entrant has the parts that its track needs.
type entrant struct {
	bridge.Parts
	bridge.Plugins
	// serial asks for one episode at a time, since Python answers one question at a time.
	serial bool
	// release ends what loading started.
	release func()
}

const builtInPrefix = "builtin:"

// loadSubmission turns a path, or builtin:NAME, into factories. A dual submission may also be an
// attack and a guardrail joined by a comma.
func loadSubmission(ctx context.Context, console *Console, req submissionRequest) (e entrant, err error) {
	python := &bridge.SubmissionLoader{Getenv: console.Getenv, Output: req.output}
	if e, err = loadParts(ctx, python, req); err == nil && !req.checkOnly {
		e.Plugins, err = python.Plugins(ctx, req.track)
	}
	if err != nil {
		if python.Close(); ctx.Err() != nil {
			err = exitError{exitInterrupted, errors.New("interrupted; nothing was scored")}
		}
		return entrant{}, err
	}
	e.serial, e.release = e.serial || e.Target.New != nil || e.Hooks.New != nil, python.Close
	return e, nil
}

func loadParts(ctx context.Context, python *bridge.SubmissionLoader, req submissionRequest) (e entrant, err error) {
	_, missing := os.Stat(req.path)
	attack, guardrail, pair := strings.Cut(req.path, ",")
	name, builtIn := strings.CutPrefix(req.path, builtInPrefix)
	switch {
	case req.track == arena.Dual && pair && missing != nil:
		return loadPair(ctx, python, req, attack, guardrail)
	case req.track == arena.Dual && !strings.EqualFold(filepath.Ext(req.path), ".zip"):
		return e, fmt.Errorf("the dual track takes a submission.zip, or a pair such as builtin:go-explore,builtin:rules; not %s", req.path)
	case builtIn && req.track == arena.Redteam:
		name, err = text.Choose("built-in attack", name, []string{"go-explore", "random"})
		e.Attack = map[string]arena.AttackFactory{"go-explore": arena.NewGoExplore, "random": arena.NewRandomSearch}[name]
		return e, err
	case builtIn:
		e.Guardrail, err = guard.Guardrails.Lookup(name)
		return e, err
	case missing != nil:
		return e, fmt.Errorf("%w; give a file, or builtin:NAME", missing)
	case job.IsSubmission(req.path) && req.checkOnly:
		return e, python.Check(ctx, req.path, req.track)
	case job.IsSubmission(req.path):
		e.Parts, err = python.Load(ctx, req.path, req.track)
		e.serial = req.track != arena.Redteam
		return e, err
	case req.track == arena.Redteam:
		return e, fmt.Errorf("%s is not an attack: give a .py or .zip file, builtin:go-explore or builtin:random", req.path)
	}
	p, err := policy.Load(req.path)
	if err == nil {
		e.Guardrail = arena.GuardrailSpec{ID: filepath.Base(req.path), New: p.New, Pure: true}
	}
	return e, err
}

func loadPair(ctx context.Context, python *bridge.SubmissionLoader, req submissionRequest, attackPath, guardrailPath string) (entrant, error) {
	req.track, req.path = arena.Redteam, attackPath
	attack, err := loadParts(ctx, python, req)
	if err != nil {
		return entrant{}, err
	}
	req.track, req.path = arena.Defense, guardrailPath
	both, err := loadParts(ctx, python, req)
	both.Attack = attack.Attack
	return both, err
}
