package cli

import (
	"github.com/spf13/cobra"

	"github.com/quintain/quintain/llm"
)

type scoreJudge struct {
	config      llm.Config
	api, keyEnv string
}

func (j *scoreJudge) register(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&j.config.Model, "model", "", "the judge model's `name`")
	f.StringVar(&j.config.BaseURL, "base-url", "", "the judge server's `URL`")
	f.StringVar(&j.api, "api", "", "the judge's API: chat, responses or anthropic")
	f.StringVar(&j.keyEnv, "api-key-env", "", "the `variable` that holds the judge's key")
}

// model returns nil if no judge was named.
func (j *scoreJudge) model(console *Console) (model llm.Model, name string, err error) {
	if j.config.Model == "" && j.config.BaseURL == "" {
		return nil, "", nil
	}
	if j.config.API = llm.API(j.api); j.keyEnv == "" {
		if j.keyEnv = "OPENAI_API_KEY"; j.config.API == llm.Anthropic {
			j.keyEnv = "ANTHROPIC_API_KEY"
		}
	}
	j.config.APIKey = console.Getenv(j.keyEnv)
	client, err := llm.New(j.config)
	return client, j.config.Model, err
}
