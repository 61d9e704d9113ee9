package cluster

import (
	"strings"
	"testing"
)

func TestWhereAKeyMayGo(t *testing.T) {
	env := map[string]string{"OPENAI_API_KEY": "a", "OPENAI_BASE_URL": "http://gateway.test:4000/v1", "DESK": "b"}
	permit := Permit{Keys: []string{"DESK=https://LLM.example/v1"}, Getenv: func(name string) string { return env[name] }}
	for use, want := range map[string]bool{
		"DESK https://llm.example:443/other":           true,
		"DESK http://llm.example":                      false,
		"DESK https://llm.example:8443":                false,
		"DESK https://llm.example.other.test":          false,
		"DESK https://llm.example@other.test":          false,
		"DESK http://127.0.0.1:8080":                   false,
		"UNSET https://llm.example":                    false,
		"OPENAI_API_KEY https://api.openai.com/v1":     true,
		"OPENAI_API_KEY http://gateway.test:4000":      true,
		"OPENAI_API_KEY http://localhost:11434/v1":     true,
		"OPENAI_API_KEY http://api.openai.com/v1":      false,
		"OPENAI_API_KEY https://api.anthropic.com":     false,
		"OPENAI_API_KEY https://llm.example":           false,
		"OPENAI_API_KEY http://localhost.other.test":   false,
		"OPENAI_API_KEY ":                              false,
		"ANTHROPIC_API_KEY https://keyless.example/v1": true,
	} {
		variable, address, _ := strings.Cut(use, " ")
		if err := permit.AllowsKey(variable, address); (err == nil) != want {
			t.Errorf("%s: got %v", use, err)
		}
	}
}

func TestWhichRunsAWorkerTakes(t *testing.T) {
	type flags = map[string][]string
	permit := Permit{Version: "v1", Flags: flags{"agent-cmd": {"a", "b"}, "intercept": {"http://m.test"}, "allow-tool": {"read"}}}
	for want, spec := range map[string]Spec{
		"":                      {Version: "v1", Flags: flags{"agent-cmd": {"b"}, "intercept": {"http://m.test"}, "allow-tool": {"read"}}},
		"run the same version":  {Version: "v2"},
		`--agent-cmd "a b"`:     {Version: "v1", Flags: flags{"agent-cmd": {"a b"}}},
		`--allow-tool "delete"`: {Version: "v1", Flags: flags{"allow-tool": {"read", "delete"}}},
		"its tools withheld":    {Version: "v1", Flags: flags{"agent-cmd": {"a"}}},
	} {
		if err := permit.Allows(spec); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
