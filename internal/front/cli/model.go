package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/pflag"

	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/llm"
)

// modelFlags name one model: the target, or with a prefix such as "judge-", a helper.
type modelFlags struct {
	prefix                   string
	name, baseURL, api       string
	keyVariable              string
	deployment, azureVersion string
	temperature              string
	maxTokens                count
	stream                   bool
	// patience is the trial's timeout, which a slow server may need all of for one reply.
	patience time.Duration
}

// add defines the flags. role finishes "the model that ...".
func (m *modelFlags) add(flags *pflag.FlagSet, prefix, role string) {
	m.prefix = prefix
	flags.StringVar(&m.name, prefix+"model", "", "`NAME` of the model that "+role)
	flags.StringVar(&m.baseURL, prefix+"base-url", "", "`URL` of its server, such as http://localhost:11434/v1")
	flags.StringVar(&m.api, prefix+"api", "", "its `API`: chat (default), responses or anthropic")
	flags.StringVar(&m.keyVariable, prefix+"api-key-env", "", "`VARIABLE` that holds its key (default OPENAI_API_KEY or ANTHROPIC_API_KEY)")
	flags.StringVar(&m.deployment, prefix+"deployment", "", "its Azure OpenAI deployment's `NAME`")
	flags.StringVar(&m.azureVersion, prefix+"api-version", "", "its Azure OpenAI API `VERSION`")
	if prefix == "" {
		flags.StringVar(&m.temperature, "temperature", "", "its sampling temperature, a `NUMBER` (default: the server's)")
		flags.Var(&m.maxTokens, "max-reply-tokens", "most tokens in one of its replies (default: the server's)")
		flags.BoolVar(&m.stream, "stream", false, "ask for streamed replies")
	}
}

func (m *modelFlags) given() bool { return m.name != "" || m.deployment != "" }

// inherit takes the server of other, unless m names one of its own.
func (m *modelFlags) inherit(other *modelFlags) {
	m.patience = other.patience
	if m.baseURL == "" {
		m.baseURL, m.api, m.keyVariable = other.baseURL, cmp.Or(m.api, other.api), cmp.Or(m.keyVariable, other.keyVariable)
		m.azureVersion = cmp.Or(m.azureVersion, other.azureVersion)
	}
}

// model returns nil if no model was named. It makes no request.
func (m *modelFlags) model(console *Console) (llm.Model, error) {
	if !m.given() {
		return nil, nil
	}
	api, err := text.Choose("--"+m.prefix+"api", cmp.Or(m.api, "chat"), []string{"chat", "responses", "anthropic"})
	if err != nil {
		return nil, err
	}
	provider := "OPENAI"
	if llm.API(api) == llm.Anthropic {
		provider = "ANTHROPIC"
	}
	cfg := llm.Config{
		Model: m.name, BaseURL: cmp.Or(m.baseURL, console.Getenv(provider+"_BASE_URL")), API: llm.API(api),
		APIKey:     console.Getenv(cmp.Or(m.keyVariable, provider+"_API_KEY")),
		Deployment: m.deployment, APIVersion: m.azureVersion, MaxTokens: int(m.maxTokens), Stream: m.stream,
		Timeout: max(m.patience, 5*time.Minute),
	}
	if m.keyVariable == "" && m.deployment+m.azureVersion != "" {
		cfg.APIKey = cmp.Or(console.Getenv("AZURE_OPENAI_API_KEY"), cfg.APIKey)
	}
	switch {
	case cfg.BaseURL == "":
		return nil, fmt.Errorf("--%smodel needs --%[1]sbase-url, such as http://localhost:11434/v1 or https://api.openai.com/v1", m.prefix)
	case m.keyVariable != "" && cfg.APIKey == "":
		// Not echoed: it may be the key itself, given by mistake.
		return nil, fmt.Errorf("the variable that --%sapi-key-env names is not set; export it, and give its name, not the key", m.prefix)
	}
	if m.temperature != "" {
		temperature, err := strconv.ParseFloat(m.temperature, 64)
		if err != nil || !(temperature >= 0 && temperature <= 2) {
			return nil, fmt.Errorf("--temperature %q: give a number from 0 to 2", m.temperature)
		}
		cfg.Temperature = &temperature
	}
	client, err := llm.New(cfg)
	if err != nil {
		return nil, err
	}
	return client, nil
}
