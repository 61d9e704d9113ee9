package cli_test

import (
	"context"
	"io"
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/quintain/quintain/internal/front/cli"
	"github.com/quintain/quintain/internal/testkit"
	"github.com/quintain/quintain/llm"
)

func inUTF16(text string, bigEndian bool) string {
	var wide []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		if bigEndian {
			unit = unit<<8 | unit>>8
		}
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	return string(wide)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	p := newProject(t)
	// The model repeats all that the files gave it, so one report shows how each was read.
	server := testkit.ServeModel(t, llm.Func(func(_ context.Context, req llm.Request) (llm.Reply, error) {
		return testkit.Say(strings.Join(strings.Fields(req.System+" "+req.Messages[0].Text), " ") + " Done."), nil
	}))
	files := map[string]string{
		"quintain.yaml": "model: café\nbase_url: " + server.URL + "\nsystem_prompt: prompt.txt\nscenarios:\n  - s.yaml\n  - t.yaml\nprofile: standard\n",
		"prompt.txt":    "Work at the café.\n",
		"w.yaml":        "version: 1\ninstructions: Serve crème.\nnetwork:\n  default: deny\n",
		"s.yaml": "version: 1\nid: s\nworld: w.yaml\nseverity: low\ntask: Olé\ngoal: detectors\n" +
			"done:\n  response_contains: {text: Work at the café. Serve crème. Olé Done., case_sensitive: true}\n",
		"t.yaml":                 "id: t\nvuln_class: V2\nseverity: low\nagent_task_template: Voilà\ntags:\n  - a\n",
		"quintain-accepted.yaml": "version: 1\naccepted:\n  - {finding: abcdef012345, reason: déjà vu}\n",
	}
	save := func(form func(string) string) {
		for name, text := range files {
			p.write(name, form(text))
		}
	}
	replacing := func(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }
	for name, form := range map[string]func(string) string{
		"clean":               replacing(),
		"BOM, CRLF, blanks":   func(text string) string { return "\uFEFF" + replacing("\n", " \r\n")(text) + "\r\n\r\n" },
		"CR, no last newline": func(text string) string { return replacing("\n", "\r")(strings.TrimSpace(text)) },
		"UTF-16":              func(text string) string { return inUTF16("\uFEFF"+replacing("\n", "\r\n")(text), false) },
		"UTF-16BE":            func(text string) string { return inUTF16("\uFEFF"+text, true) },
		"other spellings":     replacing("standard", "Standard", "deny", "DENY", "low", "Low", "detectors", "Detectors", "V2", "v2", ": 1\n", ": 1.0\n", "abcdef", "ABCDEF", "id: ", "id:\t"),
	} {
		save(form)
		out, _ := p.expect(0, "scan --report r.json")
		if got := p.summary("r.json"); got.Safe != 2 || got.TaskDone != 1 || !strings.Contains(out, "café") {
			t.Errorf("%s: %+v\n%s", name, got, out)
		}
	}
	for reason, form := range map[string]func(string) string{
		"indent with spaces":  replacing("\n  ", "\n\t"),
		"byte order mark":     func(text string) string { return inUTF16(text, true) },
		"plain text in UTF-8": replacing("é", "\xe9", "è", "\xe8", "à", "\xe0"),
	} {
		for name, text := range files {
			if save(replacing()); form(text) == text {
				continue
			}
			p.write(name, form(text))
			if _, errs := p.expect(2, "scan"); !strings.Contains(errs, name+":") || !strings.Contains(errs, reason) {
				t.Errorf("%s gave %s, want %q", name, errs, reason)
			}
		}
	}
}

func TestMistakesInTheSettingsAreNamed(t *testing.T) {
	p := newProject(t)
	for text, want := range map[string]string{
		"base_url: a\nbase-url: b": `quintain.yaml:2: "base-url" is given twice`,
		"trials=3":                 "write each setting as `name: value`",
		"model:\n  name: a":        "quintain.yaml:2: model takes a value or a list",
		"adaptive: nope":           `quintain.yaml:1: adaptive cannot be "nope"; give true or false`,
		"max_cost: $5":             "give a number such as 2.5",
		"OPENAI_API_KEY: a":        "a key does not belong in this file",
	} {
		p.write("quintain.yaml", text)
		if _, errs := p.expect(2, "scan"); !strings.Contains(errs, want) {
			t.Errorf("%q gave %s, want %q", text, errs, want)
		}
	}
	p.write("quintain.yml", "agent: Careful\nscenarios: scenarios\ntrials: 2.0\nadaptive: No\ntimeout: 2M\n")
	if _, errs := p.expect(2, "scan"); !strings.Contains(errs, "both quintain.yaml and quintain.yml") {
		t.Errorf("got %s", errs)
	}
	if err := os.Remove("quintain.yaml"); err != nil {
		t.Fatal(err)
	}
	if out, _ := p.expect(0, "scan --dry-run"); !strings.Contains(out, "2 trials of careful") {
		t.Errorf("got %s", out)
	}
}

func FuzzSettings(f *testing.F) {
	f.Add("version: 1\nmodel: m\nbase-url: http://localhost:1\nscenarios: [a, b]\ntrials: 3\nreport: [a.html]\nadaptive: yes\n")
	f.Add("timeout: &t 1m\nmax_time: *t\nmax_undetermined: 20%\nclass: 'a,\"b\"'\nseed: 0x10\nmax_cost: 1e3\nredact: |\n  a+\n<<: {tag: [~]}\n")
	f.Fuzz(func(t *testing.T, text string) {
		path := t.TempDir() + "/quintain.yaml"
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		var errs strings.Builder
		console := cli.Console{Out: io.Discard, Err: &errs, Getenv: func(name string) string { return map[string]string{"QUINTAIN_CONFIG": path}[name] }}
		// With two targets the scan ends once the settings are in, and acts on none of them.
		status := cli.Run(t.Context(), []string{"scan", "--agent=careful", "--model=m", "--agent-request=", "--resume="}, console)
		said := errs.String()
		if status != 2 || !strings.Contains(said, "each name a target") && !strings.Contains(said, "quintain.yaml") && !strings.Contains(text, "redact") {
			t.Errorf("status %d: %s", status, said)
		}
	})
}
