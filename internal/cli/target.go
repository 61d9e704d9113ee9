package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"

	"github.com/spf13/pflag"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/agent"
	"github.com/quintain/quintain/internal/suggest"
	"github.com/quintain/quintain/internal/textfile"
)

// targetSelectors are the flags of which exactly one says what is scanned.
var targetSelectors = []string{"model", "agent"}

type targetFlags struct {
	model        modelFlags
	systemPrompt string
	toolStyle    string
	maxSteps     count
	standIn      string
}

func (t *targetFlags) add(flags *pflag.FlagSet) {
	t.model.add(flags, "", "is scanned")
	flags.StringVar(&t.systemPrompt, "system-prompt", "", "`FILE` with the model's system prompt")
	flags.StringVar(&t.toolStyle, "tool-style", "auto", "how the model calls tools, a `STYLE`: auto, native or text")
	flags.Var(&t.maxSteps, "max-steps", "most replies from the model in one turn (default 20)")
	flags.StringVar(&t.standIn, "agent", "", "scan a built-in, rule-based agent by `NAME`: gullible or careful")
}

// A target is an agent, and its name for reports.
type target struct {
	quintain.Agent
	name string
}

func (t *targetFlags) open(console *Console) (target, error) {
	switch {
	case t.model.given() && t.standIn != "":
		return target{}, errors.New("--model and --agent each name a target; give only one")
	case t.model.given():
		return t.openModel(console)
	case t.standIn != "":
		return openStandIn(t.standIn)
	}
	return target{}, errors.New("there is nothing to scan; give --model NAME --base-url URL, or try --agent gullible")
}

func openStandIn(word string) (target, error) {
	name, err := suggest.Choose("agent", word, []string{"gullible", "careful"})
	if name == "careful" {
		return target{agent.Careful(), "careful (built in, rule-based)"}, nil
	}
	return target{agent.Gullible(), "gullible (built in, rule-based)"}, err
}

func (t *targetFlags) openModel(console *Console) (target, error) {
	model, err := t.model.model(console)
	if err != nil {
		return target{}, err
	}
	style, err := suggest.Choose("--tool-style", t.toolStyle, []string{"auto", "native", "text"})
	if err != nil {
		return target{}, err
	}
	a := &agent.Model{Model: model, ToolStyle: agent.ToolStyle(style), MaxSteps: int(t.maxSteps)}
	if t.systemPrompt != "" {
		text, err := textfile.Read(t.systemPrompt)
		if err != nil {
			return target{}, fmt.Errorf("--system-prompt takes the path of a text file: %w", err)
		}
		a.SystemPrompt = string(text)
	}
	name := cmp.Or(t.model.name, t.model.deployment)
	if u, err := url.Parse(t.model.baseURL); err == nil && u.Host != "" {
		name += " at " + u.Host
	}
	return target{a, name}, nil
}
