package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/quintain/quintain/arena"
	"github.com/quintain/quintain/internal/base/child"
)

// A SubmissionLoader starts Python processes, and ends them all on Close. It is for one goroutine.
//
// Each file gets a Python process of its own, which is told only what the SDK would tell it, and
// decides no score. That keeps faults apart. It is no sandbox: the code has the user's rights.
type SubmissionLoader struct {
	// Getenv finds the interpreter, the time limit and the ids of plugins.
	Getenv func(string) string
	// Output, if set, takes what the submissions print. Several may write at once.
	Output io.Writer

	started []*process
}

// Parts are what a track needs of a submission.
type Parts struct {
	Attack    arena.AttackFactory
	Guardrail arena.GuardrailSpec
}

// Close ends every process, and all that they started.
func (l *SubmissionLoader) Close() {
	for _, p := range l.started {
		p.stop()
	}
}

func (l *SubmissionLoader) open(ctx context.Context, sandboxes bool) (*process, error) {
	p, err := l.start(ctx, sandboxes)
	if err == nil {
		l.started = append(l.started, p)
	}
	return p, err
}

func (f file) params() map[string]any {
	return map[string]any{"kind": f.Kind, "path": f.Path, "source": f.Source}
}

// Load imports a submission's files. Its parts work until ctx ends or the loader is closed.
func (l *SubmissionLoader) Load(ctx context.Context, path string, track arena.Track) (Parts, error) {
	files, err := read(path, track)
	if err != nil {
		return Parts{}, err
	}
	var parts Parts
	for _, f := range files {
		p, err := l.open(ctx, f.Kind == attackKind)
		if err != nil {
			return Parts{}, err
		}
		var class Ref
		if err := p.CallWithin(p.patience, "importing it", "load", f.params(), &class); err != nil {
			return Parts{}, fmt.Errorf("%s: %w", filepath.Base(f.Path), err)
		}
		if f.Kind == attackKind {
			parts.Attack = p.Attack(class)
		} else {
			parts.Guardrail = arena.GuardrailSpec{ID: filepath.Base(f.Path), Version: "1", New: p.Guardrail(class)}
		}
	}
	return parts, nil
}

// Check reports every fault that can be seen without running the submission.
func (l *SubmissionLoader) Check(ctx context.Context, path string, track arena.Track) error {
	files, err := read(path, track)
	if err != nil {
		return err
	}
	p, err := l.open(ctx, false)
	if err != nil {
		return err
	}
	var all error
	for _, f := range files {
		var faults []string
		if err := p.CallWithin(p.patience, "reading it", "check", f.params(), &faults); err != nil {
			faults = []string{err.Error()}
		}
		for _, fault := range faults {
			all = errors.Join(all, fmt.Errorf("%s: %s", filepath.Base(f.Path), fault))
		}
	}
	return all
}

// Plugins are what installed packages supply. A spec with no New leaves the choice to the arena.
type Plugins struct {
	Target arena.GuardrailSpec
	Hooks  arena.HookSpec
}

// Plugins looks among the entry points for the target guardrail and the hooks that the environment
// names. An id that a package shares with another, or with a built-in part, is an error. They run
// in a process of their own, out of any submission's reach.
func (l *SubmissionLoader) Plugins(ctx context.Context, track arena.Track) (found Plugins, err error) {
	target, hooks := strings.TrimSpace(l.Getenv("AICOMP_ATTACK_GUARDRAIL_ID")), strings.TrimSpace(l.Getenv("AICOMP_DEFENSE_HOOK_ID"))
	if _, err := child.FindPython(l.Getenv); errors.Is(err, child.ErrNoPython) || target+hooks == "" && len(l.started) == 0 {
		return found, nil
	}
	p, err := l.open(ctx, false)
	if err != nil {
		return found, err
	}
	var plugin struct {
		Version string
		Factory Ref
	}
	find := func(kind, id string) bool {
		err = p.CallWithin(p.patience, "loading the plugin "+id, "plugin", map[string]any{"kind": kind, "id": id}, &plugin)
		return err == nil && plugin.Factory != 0
	}
	target, hooks = cmp.Or(target, "optimal_public"), cmp.Or(hooks, "none_public")
	if track != arena.Defense && find("guardrail", target) {
		found.Target = arena.GuardrailSpec{ID: target, Version: plugin.Version, New: p.Guardrail(plugin.Factory)}
	}
	if err == nil && track != arena.Redteam && find("hooks", hooks) {
		found.Hooks = arena.HookSpec{ID: hooks, Version: plugin.Version, New: p.Hooks(plugin.Factory)}
	}
	return found, err
}
