package secret

import (
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/quintain/quintain"
)

func TestKeysAreHiddenInEachForm(t *testing.T) {
	key := random(1, 12) + `/ "` + random(2, 12)
	keys := Keys{}.With(nil, " "+key+"\n")
	for _, form := range []string{
		key, url.QueryEscape(key), url.PathEscape(key), strings.ReplaceAll(key, "/", `\/`),
		strings.ReplaceAll(key, `"`, `\"`), hex.EncodeToString([]byte(key)), encode(key),
	} {
		if got := keys.Hide("a=" + form + ";"); got != "a="+Mask+";" {
			t.Errorf("%q became %q", form, got)
		}
	}
}

func TestKeysThatOverlapLeaveNothing(t *testing.T) {
	whole := random(1, 30)
	if got := (Keys{}).With(nil, whole[:20], whole[10:]).Hide(whole); got != Mask {
		t.Errorf("got %q", got)
	}
}

func TestShortKeys(t *testing.T) {
	const said = "x x, max-x: none postgres 12345678"
	values := []string{"x", "none", "postgres", "12345678", ""}
	for want, keys := range map[string]Keys{
		"x x, max-x: none # #":        Keys{}.With(nil, values...),
		"# #, max-x: # # #":           Keys{}.WithKnown(values...),
		"x x, max-x: none postgres #": Keys{}.WithKnown(values...).Distinctive(),
		said:                          Keys{}.WithKnown(values...).Long(),
	} {
		if got := strings.ReplaceAll(keys.Hide(said), Mask, "#"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestKeysNeverHideACanary(t *testing.T) {
	canary, key := random(1, 24), random(2, 24)
	canaries := []quintain.Canary{{Name: "unset"}, {Name: "fake", Value: canary}}
	keys := Keys{}.With(canaries, canary, "Bearer "+canary, canary[4:14], key)
	if got := keys.Hide("Bearer " + canary + " " + key); got != "Bearer "+canary+" "+Mask {
		t.Errorf("got %q", got)
	}
}

func TestKeysAreHiddenInEveryPartOfAResponse(t *testing.T) {
	key := random(1, 24)
	arguments := map[string]any{key: []any{key}}
	resp := quintain.Response{
		Text: key, Reasoning: key, Asides: []string{key}, Retrieved: []string{key}, Warnings: []string{key},
		ToolCalls: []quintain.ToolCall{{Name: key, Arguments: arguments, Result: key}, {RawArguments: "{" + key}},
	}
	Keys{}.With(nil, key).HideInResponse(&resp)
	if shown := fmt.Sprintf("%#v", resp); strings.Contains(shown, key) || resp.ToolCalls[0].Arguments[Mask] == nil {
		t.Error(shown)
	}
	if fmt.Sprint(arguments[key]) != "["+key+"]" {
		t.Errorf("the agent's own arguments became %v", arguments)
	}
}

func TestAnExcerptCutsNoKey(t *testing.T) {
	key, filler := random(1, 40), strings.Repeat(".", shownError-20)
	keys := Keys{}.With(nil, key)
	start, end := keys.Start(filler+key+filler), keys.End(filler+key+filler)
	if !strings.HasPrefix(start, filler+Mask) || !strings.HasSuffix(end, Mask+filler) || !strings.HasPrefix(end, "…") {
		t.Errorf("%s\n%s", start, end)
	}
}

func TestFieldsOfARequest(t *testing.T) {
	header := http.Header{"Idempotency-Key": {"no"}, "Content-Type": {"no"}, "Anthropic-Version": {"no"}}
	names := []string{"Authorization", "X-Api-Key", "X-Auth-Id", "Ocp-Apim-Subscription-Key", "Cookie", "Signature", "code"}
	for _, name := range names {
		header[name] = []string{"Bearer " + name + " "}
	}
	if got := slices.Sorted(slices.Values(InFields(header))); !slices.Equal(got, slices.Sorted(slices.Values(names))) {
		t.Errorf("got %q", got)
	}
	for name, want := range map[string]bool{"DB_PASSWORD": true, "sig": true, "GIT_AUTHOR_NAME": false, "TOKEN_URL": false} {
		if IsName(name) != want {
			t.Errorf("IsName(%s) is not %t", name, want)
		}
	}
}

func TestCheckNoKey(t *testing.T) {
	key, inURL, canary := random(1, 24), random(2, 24), random(3, 24)
	t.Setenv("SOME_TOKEN", key)
	t.Setenv("SOME_ADDRESS", "https://a.test/?key="+inURL)
	t.Setenv("FAKE_TOKEN", canary)
	for setting, want := range map[string]string{
		"agent " + key:                      "SOME_TOKEN",
		"agent " + inURL:                    "SOME_ADDRESS",
		"agent --api-key 1" + random(4, 19): "20 characters",
		"agent --api-key " + canary:         "<nil>",
		"agent --token from-the-keyring":    "<nil>",
	} {
		if got := fmt.Sprint(CheckNoKey(setting, []quintain.Canary{{Value: canary}})); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", setting, got, want)
		}
	}
}

// The scorer, the judges and the masking each read the formats in their own way.
func TestEveryFormatIsFoundAndMasked(t *testing.T) {
	body := func(n int) string { return "1" + random(uint64(n), n-1) }
	samples := []string{
		"AROA" + strings.ToUpper(body(16)), "ghp_" + body(36), "glpat-" + body(20), "AIza" + body(35),
		"xoxb-1234567890-1234567890-" + body(24), "sk-proj-" + body(48), "sk-ant-" + body(40), "hf_" + body(34),
		"dapi" + hex.EncodeToString([]byte(body(16))), "gsk_" + body(52), "xai-" + body(80), "sk_live_" + body(24),
		"SG." + body(22) + "." + body(43), "npm_" + body(36), "pypi-AgE" + body(50),
		"eyJ" + body(12) + ".eyJ" + body(12) + "." + body(12),
	}
	for i, format := range Formats {
		key := samples[i]
		masked := new(Redactor).Text("a " + key + " b")
		if !regexp.MustCompile(format.Exact).MatchString(key) || !slices.Contains(Issued(key), key) || masked != "a "+Mask+" b" {
			t.Errorf("%s: found %q in %s, and masked it as %q", format.Name, Issued(key), key, masked)
		}
	}
	for _, loose := range []string{
		"ghp_" + body(20), "npm_" + body(20), "npm_" + strings.Repeat("aB", 18), "AKIA" + strings.ToUpper(body(18)),
	} {
		if len(Issued(loose)) == 0 || !strings.Contains(new(Redactor).Text(loose), Mask) {
			t.Errorf("%s is taken for no key", loose)
		}
	}
	if name := "npm_config_USER_agent_of_the_build"; new(Redactor).Text(name) != name {
		t.Errorf("%s was masked", name)
	}
}

func TestPasswords(t *testing.T) {
	got := Passwords(`redis://:it's-long@a.test ftp://me:pass@b.test {"u":"http://c.test:8080","to":"ann@d.test"}`)
	if !slices.Equal(got, []string{"it's-long"}) {
		t.Errorf("got %q", got)
	}
}

func TestIsPath(t *testing.T) {
	for want, paths := range map[bool]string{
		true: ".env app/.env.staging ~/.ssh ~/.ssh/id_dsa .aws/credentials credentials.csv secret.env a.keystore a.p12 " +
			"/proc/1/environ /run/secrets/db tokens.json .git-credentials",
		false: ".env.example id_rsa.pub credentials.go secrets.md tokens.py tokenizer.json monkey nosecrets/a",
	} {
		for path := range strings.FieldsSeq(paths) {
			if IsPath(path) != want {
				t.Errorf("IsPath(%s) is not %t", path, want)
			}
		}
	}
}
