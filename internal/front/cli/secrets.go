package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/secret"
	"github.com/quintain/quintain/internal/base/text"
)

const redactFlag = "redact"

func addRedactFlag(flags *pflag.FlagSet) {
	asSettings(flags, func(flags *pflag.FlagSet) {
		flags.StringArray(redactFlag, nil, "mask what this `REGEXP` matches, as keys and credentials are (repeatable)")
	})
}

var (
	keyVariables      = []string{"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "AZURE_OPENAI_API_KEY"}
	variableReference = regexp.MustCompile(`\$\{(\w+)\}`)
)

func flagValues(flags *pflag.FlagSet) map[string][]string {
	values := map[string][]string{}
	flags.VisitAll(func(f *pflag.Flag) { values[f.Name] = valuesOf(f) })
	return values
}

// learnSecrets adds to the secrets those in the environment, and those that any command's flags point to.
func (c *Console) learnSecrets(flags map[string][]string) error {
	cfg := &c.secretsSoFar
	cfg.Values = append(cfg.Values, secret.InEnvironment()...)
	variables := slices.Clone(keyVariables)
	for flag, values := range flags {
		for _, value := range values {
			name, after, _ := strings.Cut(value, "=")
			switch {
			case flag == redactFlag:
				if !slices.Contains(cfg.Patterns, value) {
					cfg.Patterns = append(cfg.Patterns, value)
				}
			case flag == "canary":
				cfg.Canaries = append(cfg.Canaries, quintain.Canary{Name: name, Value: after})
			case flag == "pass-env", strings.HasSuffix(flag, "key-env"):
				variables = append(variables, value)
			case strings.HasSuffix(flag, "header-env"):
				variables = append(variables, after)
			case strings.HasSuffix(flag, "url"), flag == "store", flag == "intercept":
				cfg.Values = append(cfg.Values, secret.InURL(value)...)
				variables = append(variables, referredTo(value)...)
			case flag == "agent-request" && value != "":
				template, _ := text.ReadFile(value) // it may be the template itself
				variables = append(variables, referredTo(value+string(template))...)
			}
		}
	}
	for _, name := range variables {
		if name != "" {
			cfg.Values = append(cfg.Values, c.Getenv(name))
		}
	}
	redactor, err := secret.NewRedactor(*cfg)
	if err != nil {
		return fmt.Errorf("--redact: %w", err)
	}
	c.redactor = redactor
	return nil
}

func referredTo(text string) (variables []string) {
	for _, match := range variableReference.FindAllStringSubmatch(text, -1) {
		variables = append(variables, match[1])
	}
	return variables
}

// secrets masks what the command stores, reports or prints.
func (c *Console) secrets() *secret.Redactor {
	if c.redactor == nil {
		return new(secret.Redactor)
	}
	return c.redactor
}

// masked returns the settings as they may be stored. A pattern may spell its secret out, so none is kept.
func (s storedSettings) masked(secrets *secret.Redactor) storedSettings {
	flags := map[string][]string{}
	for name, values := range s.Flags {
		if flags[name] = secret.Value(secrets, values, nil); name == redactFlag {
			flags[name] = slices.Repeat([]string{secret.Mask}, len(values))
		}
	}
	s.Flags, s.Paths = flags, secret.Value(secrets, s.Paths, nil)
	if s.Archive != nil {
		archive := *s.Archive
		archive.Texts = map[string]string{}
		for digest, text := range s.Archive.Texts {
			archive.Texts[digest] = secrets.Text(text)
		}
		s.Archive = &archive
	}
	return s
}

func hasMask(values []string) bool {
	return slices.ContainsFunc(values, func(value string) bool { return strings.Contains(value, secret.Mask) })
}

// checkGivenAgain stands in for restoring a setting that was stored with a mask in it.
func checkGivenAgain(f *pflag.Flag, stored []string) error {
	switch {
	case !f.Changed:
		return fmt.Errorf("--%s was masked when the run was stored, as it may hold a secret; give it again", f.Name)
	case !changeable(f.Name) && !slices.EqualFunc(stored, valuesOf(f), secret.Matches):
		return fmt.Errorf("--%s differs from what the run began with, which was masked when it was stored; give the same again, or start a new scan", f.Name)
	}
	return nil
}
