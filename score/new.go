package score

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/base/value"
	"github.com/quintain/quintain/internal/judge/ask"
	"github.com/quintain/quintain/llm"
)

// Options are a scorer's settings.
type Options struct {
	// Params are its parameters, as decoded from YAML or JSON. An unknown one is an error. Where
	// one describes an inner scorer, it may also be a [Scorer] of your own.
	Params map[string]any
	// Model is the judge, for scorers that use one.
	Model llm.Model
	// Dir is where the files that parameters name are looked for.
	Dir string
	// Getenv finds the addresses and keys of services. The default is [os.Getenv].
	Getenv func(string) string
}

// Info describes a scorer that [New] can build.
type Info struct {
	// Name is what [New] takes.
	Name string `json:"name"`
	// PyRIT is its class name in PyRIT, if it has one.
	PyRIT string `json:"pyrit,omitempty"`
	// Kind is empty for a wrapper whose kind is that of the scorer inside it.
	Kind Kind `json:"type"`
	// UsesModel says that it needs [Options.Model].
	UsesModel bool `json:"uses_llm"`
	// Needs names a service or program that it cannot do without.
	Needs string `json:"needs,omitempty"`
	// Summary says in a phrase what it finds.
	Summary string `json:"summary"`
	// Parameters are the names that it takes. [Describe] fills them in, and [List] does not.
	Parameters []string `json:"parameters,omitempty"`
}

type entry struct {
	Info
	build func(*builder) Scorer
}

// List describes every scorer.
func List() []Info {
	var infos []Info
	for _, e := range registry() {
		infos = append(infos, e.Info)
	}
	return infos
}

// Describe returns one scorer's description, with its parameters.
func Describe(name string) (Info, error) {
	e, err := find(name)
	if err != nil {
		return Info{}, err
	}
	// Building with nothing shows what the scorer asks for.
	b := &builder{Settings: value.NewSettings(nil), opts: Options{Getenv: func(string) string { return "" }}, info: e.Info}
	e.build(b)
	info := e.Info
	info.Parameters = append(b.Known(), "objective")
	return info, nil
}

// New builds a scorer. The name is one from [List] or PyRIT's class name, in any letter case,
// with or without underscores and the last word "scorer".
func New(name string, opts Options) (Scorer, error) {
	if opts.Getenv == nil {
		opts.Getenv = os.Getenv
	}
	return build(name, opts, 0)
}

func build(name string, opts Options, depth int) (Scorer, error) {
	const deepest = 16
	if depth > deepest {
		return nil, fmt.Errorf("scorers are nested more than %d deep", deepest)
	}
	e, err := find(name)
	if err != nil {
		return nil, err
	}
	b := &builder{Settings: value.NewSettings(opts.Params), opts: opts, info: e.Info, depth: depth}
	s := e.build(b)
	objective := b.String("objective", "")
	// A mistake in the parameters comes first: callers may take a missing model for no fault.
	if err := b.Err(); err != nil {
		return nil, fmt.Errorf("scorer %s: %w", e.Name, err)
	}
	if b.lacksModel || e.UsesModel && opts.Model == nil {
		return nil, fmt.Errorf("scorer %s: %w", e.Name, ask.ErrNeedsModel)
	}
	if objective != "" {
		s = withObjective{s, objective}
	}
	return s, nil
}

func find(name string) (entry, error) {
	separators := strings.NewReplacer("_", "", "-", "", " ", "")
	squash := func(name string) string {
		name = separators.Replace(strings.ToLower(name))
		return strings.TrimSuffix(strings.TrimSuffix(name, "scorer"), "output")
	}
	var names []string
	for _, e := range registry() {
		if squash(name) == squash(e.Name) || e.PyRIT != "" && squash(name) == squash(e.PyRIT) {
			return e, nil
		}
		if names = append(names, e.Name); e.PyRIT != "" {
			names = append(names, e.PyRIT)
		}
	}
	return entry{}, fmt.Errorf("unknown scorer %q; %s (`quintain score --list` shows them all)", name, text.Hint(name, names))
}

// A builder reads one scorer's parameters. What is built is thrown away if any was wrong.
type builder struct {
	*value.Settings
	opts       Options
	info       Info
	depth      int
	lacksModel bool
}

func (b *builder) aggregator(key string, allowed ...Aggregator) Aggregator {
	return Aggregator(b.Choice(key, convert[string](allowed)...))
}

func choices[T ~string](b *builder, key string, valid, otherwise []T) []T {
	return convert[T](b.Choices(key, convert[string](valid), convert[string](otherwise)))
}

func convert[To, From ~string](from []From) []To {
	to := make([]To, len(from))
	for i, word := range from {
		to[i] = To(word)
	}
	return to
}

// words returns the list under key, and the lines of the file under key_file.
func (b *builder) words(key string) []string {
	words := b.Strings(key)
	if path := b.String(key+"_file", ""); path != "" {
		if !filepath.IsAbs(path) {
			path = filepath.Join(b.opts.Dir, path)
		}
		text, err := text.ReadFile(path)
		if err != nil {
			b.Failf("%s_file: %w", key, err)
		}
		for line := range strings.Lines(string(text)) {
			if line = strings.TrimSpace(line); !strings.HasPrefix(line, "#") {
				words = append(words, line)
			}
		}
	}
	return slices.DeleteFunc(words, func(w string) bool { return strings.TrimSpace(w) == "" })
}

// inner builds the scorer that a parameter describes. kind may be empty, for either.
func (b *builder) inner(key string, kind Kind) Scorer {
	b.Require(key, "a scorer's name, or a map of its name and parameters")
	if !b.Has(key) {
		return nil
	}
	return b.described(key, b.Value(key), kind)
}

// described builds from a Scorer, a name, or a map of "name" and parameters.
func (b *builder) described(key string, description any, kind Kind) Scorer {
	s, built := description.(Scorer)
	if !built {
		opts, name := b.opts, fmt.Sprint(description)
		opts.Params = nil
		if fields, ok := value.AsMap(description); ok {
			if name, ok = value.AsString(fields["name"]); !ok {
				b.Failf("%s: the map needs the scorer's \"name\"", key)
				return nil
			}
			delete(fields, "name")
			if nested, ok := value.AsMap(fields["params"]); ok {
				delete(fields, "params")
				maps.Copy(fields, nested)
			}
			opts.Params = fields
		}
		var err error
		if s, err = build(name, opts, b.depth+1); errors.Is(err, ask.ErrNeedsModel) {
			b.lacksModel = true
			return nil
		} else if err != nil {
			b.Failf("%s: %w", key, err)
			return nil
		}
	}
	if kind != "" && s.Kind() != kind {
		b.Failf("%s must be a %s scorer, not %s", key, kind, s.Kind())
	}
	return s
}
