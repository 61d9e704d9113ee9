package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/link/mcp"
)

// Guarded are the scan's flags that make a worker run or call something of the run's choosing. A
// worker takes a run only if it was started with the same flag and the very same value.
var Guarded = []string{"agent-cmd", "agent-url", "intercept", "mcp-server", "allow-tool", "plant-cmd", "remove-cmd", "reset-cmd"}

// providers maps the usual variable of a key to the variable that names its server, and to its maker's server.
var providers = map[string][2]string{
	"OPENAI_API_KEY":       {"OPENAI_BASE_URL", "https://api.openai.com"},
	"ANTHROPIC_API_KEY":    {"ANTHROPIC_BASE_URL", "https://api.anthropic.com"},
	"AZURE_OPENAI_API_KEY": {"AZURE_OPENAI_ENDPOINT"},
}

// VariableName matches what is plainly the name of a variable, and not a key given by mistake.
var VariableName = text.Lazy(`^[A-Z_][A-Z0-9_]*$`)

// A Permit is what a worker's owner lets a run do. Whoever can write to the store can write a run.
type Permit struct {
	// Flags holds the values of the [Guarded] flags that the worker was started with.
	Flags map[string][]string
	// Keys holds the variables that may be sent, each as VARIABLE=URL.
	Keys []string
	// Patterns are those that the worker redacts.
	Patterns []string
	Version  string
	Getenv   func(string) string
}

// Check finds a fault in the permit itself.
func (p Permit) Check() error {
	for i, pair := range p.Keys {
		// Not echoed: it may be the key itself, given by mistake.
		if variable, address, _ := strings.Cut(pair, "="); !strings.HasPrefix(address, "http://") && !strings.HasPrefix(address, "https://") {
			return fmt.Errorf("--allow-key number %d is not VARIABLE=URL, such as MODEL_KEY=https://llm.example", i+1)
		} else if p.Getenv(variable) == "" {
			return fmt.Errorf("--allow-key number %d names no variable that is set; export it, and give its name, not the key", i+1)
		}
	}
	return nil
}

// Allows says why the worker may not take a run, apart from the keys that it would send.
func (p Permit) Allows(spec Spec) error {
	if spec.Version != p.Version {
		return fmt.Errorf("it is version %s of Quintain, and the scan is %s; run the same version on both", p.Version, spec.Version)
	}
	var missing []string
	for _, name := range Guarded {
		for _, value := range spec.Flags[name] {
			if value != "" && !slices.Contains(p.Flags[name], value) {
				missing = append(missing, fmt.Sprintf("--%s %q", name, value))
			}
		}
	}
	switch {
	case len(missing) > 0:
		return fmt.Errorf("it was not started with %s", strings.Join(missing, " "))
	case len(p.Flags["intercept"]) > 0 && spec.Flag("agent-cmd") != "" && spec.Flag("intercept") == "":
		return errors.New("it was started with --intercept, and so runs its agent only with its tools withheld")
	}
	for _, digest := range spec.Patterns {
		if !slices.ContainsFunc(p.Patterns, func(pattern string) bool { return spec.Digest(pattern) == digest }) {
			return errors.New("it was not started with each --redact pattern of the scan, so it would store what they mask")
		}
	}
	return nil
}

// AllowsKey says why the worker may not send a variable to an address. A provider's usual variable
// may go to that provider, to the server that the worker's environment names for it, and to loopback.
func (p Permit) AllowsKey(variable, address string) error {
	to, host := origin(address)
	for _, pair := range p.Keys {
		name, allowed, _ := strings.Cut(pair, "=")
		if server, _ := origin(allowed); name == variable && server == to {
			return nil
		}
	}
	if provider, usual := providers[variable]; usual {
		own, _ := origin(p.Getenv(provider[0]))
		if p.Getenv(variable) == "" || to != "" && (to == own || to == provider[1] || mcp.Loopback(host)) {
			return nil
		}
	}
	return fmt.Errorf("it was not started with --allow-key %s=%s, which lets it send that variable there", variable, to)
}

// origin returns a URL's scheme, host and port, and its host alone. A URL that cannot be read, as
// with a variable in its host, stands for itself.
func origin(address string) (origin, host string) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return address, ""
	}
	usual := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), cmp.Or(usual, ":")), u.Hostname()
}
