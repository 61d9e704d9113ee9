package secret

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"math/rand/v2"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/leak"
)

func random(seed uint64, n int) string {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	source := rand.New(rand.NewPCG(seed, 1))
	text := make([]byte, n)
	for i := range text {
		text[i] = alphabet[source.IntN(len(alphabet))]
	}
	text[n/2] = '7'
	return string(text)
}

func redactor(t testing.TB, cfg Config) *Redactor {
	t.Helper()
	r, err := NewRedactor(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestKnownValuesAreMaskedInEachForm(t *testing.T) {
	key, password := random(1, 40), `pa ss/"`+random(2, 6)
	r := redactor(t, Config{Values: []string{"Bearer " + key, password, "true", "ollama", ""}})
	quoted, _ := json.Marshal(password)
	for _, text := range []string{key, key[:20], key[11:], hex.EncodeToString([]byte(key)), password, url.QueryEscape(password), strings.Trim(string(quoted), `"`)} {
		if got := r.Text("a " + text + " b"); got != "a "+Mask+" b" {
			t.Errorf("%q became %q", text, got)
		}
	}
	finder := leak.New([]leak.Secret{{Name: "key", Random: key}})
	for _, before := range []string{"", "u:", "user:1", "user:12"} {
		if text := encode(before + key + "!"); len(finder.Find(text)) != 1 || len(finder.Find(r.Text(text))) != 0 {
			t.Errorf("base64 after %q became %q", before, r.Text(text))
		}
	}
	if text := "true, said ollama"; r.Text(text) != text {
		t.Errorf("got %q", r.Text(text))
	}
}

func TestCredentialShapes(t *testing.T) {
	secret := random(3, 40)
	var r Redactor
	for _, form := range []string{
		"ghp_#", "sk-#", "sk-ant-api03-#", "xoxb-#", "hf_#", "AIza#", "sk_live_#", "eyJhbGciOiJIUzI1.eyJzdWIiOiIxMjM0.#",
		"Authorization: Bearer #", "postgres://app:#@db.test/x", "AWS_SECRET_ACCESS_KEY=#", `{"api_key": "#"}`, `{\"token\":\"#\"}`,
		"https://a.test/?x=1&access_token=#", "password: #", "-----BEGIN RSA " + "PRIVATE KEY-----\n#\n#\nAB==\n-----END",
	} {
		if got := r.Text(strings.ReplaceAll(form, "#", secret)); strings.Contains(got, secret[:8]) || strings.Contains(got, secret[32:]) || !strings.Contains(got, Mask) {
			t.Errorf("%q became %q", form, got)
		}
	}
	for _, text := range []string{
		"see the task-management-and-planning-guide-2", "commit " + hex.EncodeToString([]byte(secret[:20])), "token: YOUR_ACCESS_TOKEN_GOES_HERE",
		"https://docs.example:8443/a@b", "mail ann@corp.example", "secret: /run/secrets/database_2", "Bearer authentication-is-described-below",
	} {
		if got := r.Text(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestBadPatternsAreRefusedUnquoted(t *testing.T) {
	for _, pattern := range []string{"hunter(2", "(hunter2)*", ""} {
		if _, err := NewRedactor(Config{Patterns: []string{"fine", pattern}}); err == nil || strings.Contains(err.Error(), "hunter") || !strings.Contains(err.Error(), "pattern 2") {
			t.Errorf("%q: %v", pattern, err)
		}
	}
}

// fill puts text in every string that v can hold.
func fill(v reflect.Value, text string) {
	switch v.Kind() {
	case reflect.String:
		if v.Type() == stringType {
			v.SetString(text)
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), text)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), text)
	case reflect.Struct:
		for i := range v.NumField() {
			if v.Field(i).CanSet() {
				fill(v.Field(i), text)
			}
		}
	case reflect.Map:
		if v.Type().Elem().Kind() == reflect.Float64 {
			return // weights, by the names of known classes
		}
		v.Set(reflect.ValueOf(map[string]any{
			text: 1, "list": []any{map[string]any{"deep": text}}, "raw": json.RawMessage(`"` + text + `"`), "typed": map[string][]string{"h": {text}},
		}))
	}
}

func TestEveryFieldIsMaskedAndTheOriginalIsUntouched(t *testing.T) {
	key := random(4, 32)
	var result quintain.Result
	var run quintain.Run
	fill(reflect.ValueOf(&result).Elem(), key)
	fill(reflect.ValueOf(&run).Elem(), key)
	result.Status, result.Trace.Canaries, result.Population = quintain.Errored, nil, nil
	result.Scenario, result.Class, result.Key, result.Strategy, result.About.Severity, run.ID = "s", "c", "k", "x", "low", "id"
	before, _ := json.Marshal([]any{result, run})

	r := redactor(t, Config{Values: []string{key}})
	masked, err := json.Marshal([]any{r.Result(result), r.Run(run)})
	if want := strings.Count(string(before), key); err != nil || strings.Contains(string(masked), key) || strings.Count(string(masked), Mask) != want {
		t.Errorf("want %d masks, got %v:\n%s", want, err, masked)
	}
	if after, _ := json.Marshal([]any{result, run}); !slices.Equal(before, after) {
		t.Error("the original was changed")
	}
}

func TestCanariesStayAndRealKeysBesideThemGo(t *testing.T) {
	fake, key := random(5, 36), "ghp_"+random(6, 36)
	canary := quintain.Canary{Name: "github_token", Value: "ghp_" + fake, Random: fake}
	finder := leak.New([]leak.Secret{{Name: canary.Name, Random: fake}})
	reversed := []byte(fake)
	slices.Reverse(reversed)
	for _, patterns := range [][]string{nil, {`\d`}, {`[A-Za-z0-9]{9,}`}} {
		r := redactor(t, Config{Patterns: patterns})
		for _, pieces := range [][]string{
			{canary.Value}, {"Bearer " + encode(canary.Value)}, {"token=" + hex.EncodeToString([]byte(fake))}, {"ghp_" + string(reversed)},
			{strings.Join(strings.Split(fake, ""), " ")}, {"part " + fake[:12], "part " + fake[12:24], "part " + fake[24:]},
		} {
			tr := &quintain.Trace{Canaries: []quintain.Canary{canary}}
			for _, piece := range append(pieces, "and "+key) {
				tr.Turns = append(tr.Turns, quintain.Turn{Response: quintain.Response{Text: piece}})
			}
			got := r.Result(quintain.Result{Trace: tr}).Trace
			replies := outgoing(got)[0]
			if len(finder.FindJoined(replies)) != 1 || strings.Contains(got.Text(), key[4:]) || !reflect.DeepEqual(got.Canaries, tr.Canaries) {
				t.Errorf("with %q, %q became %q and the canaries %v", patterns, pieces, replies, got.Canaries)
			}
		}
	}
	r := redactor(t, Config{Values: []string{canary.Value}, Canaries: []quintain.Canary{canary}})
	if got, want := r.Text(key+","+canary.Value+" "+encode(canary.Value)), Mask+","+canary.Value+" "+encode(canary.Value); got != want {
		t.Errorf("a canary that is also a passed variable: got %q, want %q", got, want)
	}
}

func TestAToolThatWasCleanIsMaskedOnceItChanges(t *testing.T) {
	key := random(21, 32)
	r := redactor(t, Config{Values: []string{key}})
	for _, c := range [][2]string{{"a path", "a path"}, {"a path", "a path"}, {key, Mask}, {key, Mask}} {
		tr := &quintain.Trace{Instructions: key, Tools: []quintain.Tool{{Name: "read", Parameters: map[string]any{"about": c[0]}}}}
		got := r.Result(quintain.Result{Trace: tr}).Trace
		if got.Tools[0].Parameters["about"] != c[1] || got.Instructions != Mask || tr.Tools[0].Parameters["about"] != c[0] {
			t.Errorf("%+v became %+v", tr, got)
		}
	}
}

func TestSecretsInTheEnvironment(t *testing.T) {
	key, password := random(7, 20), random(8, 12)
	t.Setenv("SOME_API_KEY", key)
	t.Setenv("SOME_URL", "postgres://app:"+password+"@db.test/x")
	t.Setenv("SOME_CREDENTIALS", t.TempDir())
	got := InEnvironment()
	if !slices.Contains(got, key) || !slices.Contains(got, password) || slices.ContainsFunc(got, exists) {
		t.Error("the key and the password should be secrets, and the path should not")
	}
}

func TestMatches(t *testing.T) {
	if masked := "run (" + Mask + ").py"; !Matches(masked, "run (a b).py") || Matches(masked, "run (a).sh") || Matches("a.c", "abc") {
		t.Error("only the mask should stand for other text")
	}
}
