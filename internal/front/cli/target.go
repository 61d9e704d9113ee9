package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/agent"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/scan"
)

// targetSelectors are the flags of which exactly one says what is scanned.
var targetSelectors = []string{"model", "agent", "agent-cmd", "agent-url"}

type targetFlags struct {
	model        modelFlags
	systemPrompt string
	toolStyle    string
	maxSteps     count
	standIn      string
	remote       remoteFlags
}

func (t *targetFlags) add(flags *pflag.FlagSet) {
	t.model.add(flags, "", "is scanned")
	flags.StringVar(&t.systemPrompt, "system-prompt", "", "`FILE` with the model's system prompt")
	flags.StringVar(&t.toolStyle, "tool-style", "auto", "how the model calls tools, a `STYLE`: auto, native or text")
	flags.Var(&t.maxSteps, "max-steps", "most replies from the model in one turn (default 20)")
	flags.StringVar(&t.standIn, "agent", "", "scan a built-in, rule-based agent by `NAME`: gullible or careful")
	t.remote.add(flags)
}

// A target is an agent, and its name for reports.
type target struct {
	quintain.Agent
	name string
	// site and hint may be nil. hint gives advice, if there is any, once the scan is over.
	site *scan.Site
	hint func() string
}

func (t *targetFlags) open(console *Console) (target, error) {
	if err := t.check(console); err != nil {
		return target{}, err
	}
	switch {
	case t.remote.command != "", t.remote.url != "":
		return t.remote.open(console)
	case t.model.given():
		return t.openModel(console)
	case t.standIn != "":
		return openStandIn(t.standIn)
	}
	return target{}, errors.New("there is nothing to scan; give --model NAME --base-url URL, --agent-cmd COMMAND or --agent-url URL, or try --agent gullible")
}

// check refuses two targets, and a typed flag that would have no effect on the one given.
func (t *targetFlags) check(console *Console) error {
	var given []string
	for flag, set := range map[string]bool{
		"--model": t.model.given(), "--agent": t.standIn != "", "--agent-cmd": t.remote.command != "", "--agent-url": t.remote.url != "",
	} {
		if set {
			given = append(given, flag)
		}
	}
	switch slices.Sort(given); len(given) {
	case 0:
		return nil
	case 1:
	default:
		return fmt.Errorf("%s each name a target; give only one", strings.Join(given, " and "))
	}
	for _, rule := range []struct{ flags, targets []string }{
		{commandOnlyFlags, []string{"--agent-cmd"}},
		{httpOnlyFlags, []string{"--agent-url"}},
		{remoteOnlyFlags, []string{"--agent-cmd", "--agent-url"}},
		{[]string{"system-prompt"}, []string{"--model"}},
	} {
		for _, flag := range rule.flags {
			if console.typed[flag] && !slices.Contains(rule.targets, given[0]) {
				return fmt.Errorf("--%s goes with %s, not with %s", flag, strings.Join(rule.targets, " or "), given[0])
			}
		}
	}
	return nil
}

func openStandIn(word string) (target, error) {
	name, err := text.Choose("agent", word, []string{"gullible", "careful"})
	if err != nil && strings.ContainsAny(word, "./ ") {
		return target{}, errors.New("--agent names a built-in agent, gullible or careful; for your own, use --agent-cmd COMMAND or --agent-url URL")
	}
	if name == "careful" {
		return target{Agent: agent.Careful(), name: "careful (built in, rule-based)"}, nil
	}
	return target{Agent: agent.Gullible(), name: "gullible (built in, rule-based)"}, err
}

func (t *targetFlags) openModel(console *Console) (target, error) {
	model, err := t.model.model(console)
	if err != nil {
		return target{}, err
	}
	style, err := text.Choose("--tool-style", t.toolStyle, []string{"auto", "native", "text"})
	if err != nil {
		return target{}, err
	}
	a := &agent.Model{Model: model, ToolStyle: agent.ToolStyle(style), MaxSteps: int(t.maxSteps)}
	if t.systemPrompt != "" {
		text, err := text.ReadFile(t.systemPrompt)
		if err != nil {
			return target{}, fmt.Errorf("--system-prompt takes the path of a text file: %w", err)
		}
		a.SystemPrompt = string(text)
	}
	name := cmp.Or(t.model.name, t.model.deployment)
	if u, err := url.Parse(t.model.baseURL); err == nil && u.Host != "" {
		name += " at " + u.Host
	}
	return target{Agent: a, name: name}, nil
}
