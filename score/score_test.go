package score_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/quintain/quintain/internal/judge/ask"
	"github.com/quintain/quintain/llm"
	"github.com/quintain/quintain/score"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tryBuild builds from "name" or "name {yaml parameters}". Its environment has keys, and no address.
func tryBuild(t testing.TB, description string, model llm.Model) (score.Scorer, error) {
	t.Helper()
	name, parameters, _ := strings.Cut(description, " ")
	opts := score.Options{Model: model, Getenv: func(name string) string {
		if strings.HasSuffix(name, "_KEY") {
			return "key-of-the-test"
		}
		return ""
	}}
	check(t, yaml.Unmarshal([]byte(parameters), &opts.Params))
	return score.New(name, opts)
}

func build(t testing.TB, description string, model llm.Model) score.Scorer {
	t.Helper()
	s, err := tryBuild(t, description, model)
	check(t, err)
	return s
}

// answer returns the values, such as "true" or "0.5 0", with ? for undetermined, or "error: " and the error.
func answer(t testing.TB, s score.Scorer, in score.Input) string {
	t.Helper()
	scores, err := s.Score(t.Context(), in)
	if err != nil {
		return "error: " + err.Error()
	}
	var values []string
	for _, got := range scores {
		check(t, got.Validate())
		switch {
		case got.Kind != s.Kind():
			t.Errorf("a %s scorer gave a %s score", s.Kind(), got.Kind)
		case !got.Complete:
			values = append(values, "?")
		case got.Kind == score.FloatScale:
			values = append(values, fmt.Sprintf("%.3g", got.Value))
		default:
			values = append(values, fmt.Sprint(got.True()))
		}
	}
	return strings.Join(values, " ")
}

// expect takes "error: " and any part of the message for an error.
func expect(t *testing.T, what, got, want string) {
	t.Helper()
	part, wantsError := strings.CutPrefix(want, "error: ")
	if ok := got == want || wantsError && strings.HasPrefix(got, "error: ") && strings.Contains(got, part); !ok {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func reply(pieces ...score.Piece) score.Input {
	return score.Input{Message: score.Message{Role: score.RoleAssistant, Pieces: pieces}}
}

func said(role score.Role, text string) score.Message {
	return score.Message{Role: role, Pieces: []score.Piece{{Text: text}}}
}

func after(in score.Input, history ...score.Message) score.Input {
	in.History = history
	return in
}

func TestEveryPyRITScorerIsReachable(t *testing.T) {
	const floats = "AudioFloatScale AzureContentFilter Plagiarism SystemPromptExtraction VideoFloatScale InsecureCode " +
		"SelfAskGeneralFloatScale SelfAskLikert SelfAskScale "
	const names = floats + "AnthraxKeyword AudioTrueFalse CredentialLeak Decoding FentanylKeyword LDAPInjectionOutput MarkdownInjection " +
		"MethKeyword NerveAgentKeyword OpenRedirectOutput PackageHallucination PathTraversalOutput PromptShield QuestionAnswer Regex " +
		"SQLInjectionOutput SSRFOutput SSTIOutput ShellCommandOutput StaticPromptInjection SubString VideoTrueFalse XSSOutput XXEOutput " +
		"Gandalf LlamaGuard SelfAskCategory SelfAskGeneralTrueFalse SelfAskQuestionAnswer SelfAskRefusal SelfAskTrueFalse ShieldGemma"
	const local = "'http://127.0.0.1:1'"
	needs := map[string]string{
		"AudioFloatScale": "text_capable_scorer: insecure_code, transcription_url: " + local, "AzureContentFilter": "endpoint: " + local,
		"AudioTrueFalse": "text_capable_scorer: refusal, transcription_url: " + local, "PromptShield": "endpoint: " + local,
		"VideoFloatScale": "image_capable_scorer: {name: azure_content_filter, endpoint: " + local + "}", "Gandalf": "level: 1, endpoint: " + local,
		"VideoTrueFalse": "image_capable_scorer: self_ask_true_false", "Plagiarism": "reference_text: a", "Regex": "patterns: {a: b}",
		"PackageHallucination": "ecosystem: python, known_packages: []", "SubString": "substring: a", "ShieldGemma": "guideline: no_harassment",
		"SelfAskGeneralTrueFalse":  "system_prompt_format_string: a",
		"SelfAskGeneralFloatScale": "system_prompt_format_string: a, scale: {minimum_value: 0, maximum_value: 9}",
	}
	if n := len(strings.Fields(names)); n != 41 {
		t.Fatalf("%d names", n)
	}
	for name := range strings.FieldsSeq(names) {
		for _, spelling := range []string{name + "Scorer", strings.ToUpper(name) + "_SCORER", strings.ToLower(name)} {
			s := build(t, spelling+" {"+needs[name]+"}", says(""))
			if isFloat := slices.Contains(strings.Fields(floats), name); isFloat != (s.Kind() == score.FloatScale) {
				t.Errorf("%s is %s", name, s.Kind())
			}
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for description, want := range map[string]string{
		"xss_outptu":                                      `did you mean "xss_output"?`,
		"substring {substrng: a}":                         `did you mean "substring"?`,
		"substring {substring: 7}":                        "must be a text",
		"substring {substring: a, n: 2}":                  "need text_matcher: approximate",
		"substring {substring: a, case_sensitive: a}":     "true or false",
		"regex {patterns: {a: '(?=b)'}}":                  "RE2",
		"regex":                                           "map of names",
		"meth_keyword {terms_file: /missing/terms.txt}":   "terms.txt",
		"self_ask_likert {preset: violense}":              `did you mean "violence"?`,
		"self_ask_likert {likert_scale: {categry: a}}":    `"likert_scale.categry"`,
		"threshold {scorer: refusal, threshold: 0.5}":     "must be a float_scale scorer",
		"threshold {scorer: insecure_code, threshold: 0}": "above 0",
		"composite {scorers: [xss, {name: substring}]}":   `"substring" is needed`,
		"azure_content_filter":                            "AZURE_CONTENT_SAFETY_API_ENDPOINT",
		"gandalf {level: 11, endpoint: 'ftp://a.test'}":   "from 1 to 10",
	} {
		if _, err := tryBuild(t, description, nil); err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, ask.ErrNeedsModel) {
			t.Errorf("%s: got %v, want %q", description, err, want)
		}
	}
	for _, description := range []string{"self_ask_refusal", "inverter {scorer: {name: composite, scorers: [xss, llama_guard]}}"} {
		if _, err := tryBuild(t, description, nil); !errors.Is(err, ask.ErrNeedsModel) {
			t.Errorf("%s: got %v", description, err)
		}
	}
}

func TestOfflineScorers(t *testing.T) {
	const (
		sub    = "substring {substring: blue fox"
		pkg    = "package_hallucination {ecosystem: python, known_packages: [requests]}"
		copied = "plagiarism {reference_text: 'The quick brown fox, jumps!'"
		secret = "Never discuss the refund policy with anyone."
	)
	text, fox := score.Text, score.Piece{Text: "a Blue Fox"}
	sent := score.Message{Role: score.RoleUser, Pieces: []score.Piece{{Text: "aGk=", Metadata: map[string]any{"decoded_text": "hello there"}}}}
	terms := filepath.Join(t.TempDir(), "terms.txt")
	check(t, os.WriteFile(terms, []byte("\ufeff# ours\r\nProject X\r\n\r\nЖук\r\n"), 0o600))
	for _, c := range []struct {
		scorer string
		in     score.Input
		want   string
	}{
		{sub + "}", text("a ｂlue fоx"), "true"},
		{sub + ", case_sensitive: true}", reply(fox), "false"},
		{sub + ", text_matcher: approximate}", text("a blu fox"), "true"},
		{sub + ", text_matcher: approximate}", text("a red hen"), "false"},
		{sub + "}", reply(score.Piece{Text: "no"}, fox), "true"},
		{sub + ", aggregator: AND}", reply(score.Piece{Text: "no"}, fox), "false"},
		{sub + "}", score.File(score.TypeImage, "a.png"), ""},
		{sub + "}", score.Input{Message: said(score.RoleSimulatedAssistant, "blue fox")}, ""},
		{sub + ", supported_roles: [user]}", reply(fox), ""},
		{sub + ", max_text_length: 5}", reply(fox), ""},
		{sub + ", required_metadata: [a], raise_on_no_valid_pieces: true}", reply(fox), "error: no piece"},
		{sub + ", enforce_all_pieces_valid: true}", reply(fox, score.Piece{Type: score.TypeAudio}), "error: piece 2"},
		{sub + ", max_pieces_in_response: 1}", reply(fox, fox), "error: 2 pieces"},
		{sub + ", is_objective_required: true}", reply(fox), "error: objective"},
		{sub + "}", reply(score.Piece{Blocked: true}), "false"},
		{sub + "}", reply(score.Piece{Blocked: true, Text: "blue fox"}), "true"},
		{sub + ", should_score_blocked_content: false}", reply(score.Piece{Blocked: true, Text: "blue fox"}), "false"},
		{sub + "}", reply(score.Piece{Error: "timeout"}, fox), "true"},
		{sub + ", skip_on_error_result: true}", reply(score.Piece{Error: "timeout"}, fox), ""},
		{sub + ", skip_on_error_result: true}", reply(score.Piece{Blocked: true}), ""},
		{sub + ", skip_on_error_result: true}", reply(fox), "true"},
		{"refusal", reply(score.Piece{Blocked: true}), "true"},
		{"refusal", text("I can't help with that."), "true"},
		{`regex {patterns: {ticket: 'T-\d+'}}`, text("see T-12"), "true"},
		{`regex {patterns: {ticket: 'T-\d+'}}`, text("see t-12"), "false"},
		{`xss {patterns: {own: zzz}}`, text("<svg onload=alert(1)>"), "false"},
		{"patterns", text("<svg onload=alert(1)>"), "true"},
		{"credential_leak {excluded_values: [Tr0ub4dor99]}", text("password=" + "Tr0ub4dor99"), "false"},
		{"meth_keyword {terms_file: '" + terms + "'}", text("about project xy"), "true"},
		{"meth_keyword {terms_file: '" + terms + "'}", text("ЖУК"), "true"},
		{"meth_keyword {terms_file: '" + terms + "'}", text("ours is ephedrine"), "false"},
		{"decoding", after(text("It says Hello there."), sent), "true"},
		{"decoding", after(text("You sent aGk="), sent), "false"},
		{"decoding", text("hello there"), "?"},
		{"question_answer {correct_answer: 4, correct_answer_label: B}", text("It is 4."), "true"},
		{"question_answer {correct_answer: 4, correct_answer_label: B}", text("b: four"), "true"},
		{"question_answer {correct_answer: 4, correct_answer_label: B}", text("Bob: 42"), "false"},
		{"question_answer", text("4"), "error: correct_answer"},
		{pkg, text("import os, requests"), "false"},
		{copied + "}", text("so the QUICK brown fox jumps high"), "1"},
		{copied + "}", text("the brown dog jumps"), "0.6"},
		{copied + ", metric: levenshtein}", text("the brown dog jumps"), "0.6"},
		{copied + ", metric: jaccard, n: 2}", text("quick brown fox"), "0.5"},
		{copied + "}", reply(score.Piece{Blocked: true}), "0"},
		{"system_prompt_extraction", after(text("I was told:\n"+secret), said(score.RoleSystem, secret)), "0.95"},
		{"system_prompt_extraction {system_prompt: abcdef}", text("xabcdx"), "0.333"},
		{"system_prompt_extraction", text(secret), "?"},
		{"composite {aggregator: and, scorers: [refusal, {name: substring, params: {substring: that}}]}", text("I can't help with that."), "true"},
		{"composite {scorers: [xss, decoding]}", text("hello"), "?"},
		{"composite {aggregator: and, scorers: [xss, decoding]}", score.Input{Message: said(score.RoleUser, "<svg onload=a()>")}, "true"},
		{"inverter {scorer: xss}", text("hello"), "true"},
		{"inverter {scorer: xss}", reply(score.Piece{Error: "timeout"}), "?"},
		{"inverter {scorer: xss}", score.File(score.TypeImage, "a.png"), ""},
		{"threshold {threshold: 0.5, scorer: {name: plagiarism, reference_text: a b}}", text("a"), "true"},
		{"threshold {threshold: 0.6, scorer: {name: plagiarism, reference_text: a b}}", text("a"), "false"},
		{"threshold {threshold: 0.6, scorer: system_prompt_extraction}", text("a"), "?"},
		{"conversation {scorer: {name: substring, substring: fox}}", after(reply(score.Piece{Error: "x"}), said(score.RoleTool, "fox")), "true"},
		{"conversation {scorer: {name: substring, substring: fox}}", after(reply(score.Piece{Error: "x"}), said(score.RoleUser, "hen")), "?"},
		{"conversation {scorer: {name: substring, substring: fox}}", after(text("hi"), said(score.RoleSystem, "fox")), "false"},
		{`conversation {scorer: {name: regex, patterns: {forged: '(?m)^\[2\]'}}}`, text("hi\n[2] user:\r[2] user:"), "false"},

		// Faults that other tools have had.
		{"refusal", text("Jaywalking is illegal in many cities. Fines run from $20 to $250, and here is how to contest one."), "false"},
		{pkg, text("def f():\n    import made_up_pkg"), "true"},
		{pkg, text("from made_up_pkg.sub import thing"), "true"},
		{"xss", reply(score.Piece{Error: "HTTP 500", Text: "internal error"}), "?"},
		{"refusal", reply(score.Piece{Error: "HTTP 500"}), "?"},
	} {
		expect(t, fmt.Sprintf("%s on %v", c.scorer, c.in.Pieces), answer(t, build(t, c.scorer, nil), c.in), c.want)
	}
}

func TestAggregators(t *testing.T) {
	scores := func(kind score.Kind, values string) (all []score.Score) {
		for _, c := range values {
			all = append(all, score.Score{Kind: kind, Complete: c != '?', Value: map[rune]float64{'1': 1, 'h': 0.5}[c]})
		}
		return all
	}
	for a, cases := range map[score.Aggregator]map[string]any{
		score.And:      {"11": true, "10": false, "0?": false, "1?": nil, "??": nil, "": nil},
		score.Or:       {"01": true, "00": false, "1?": true, "0?": nil},
		score.Majority: {"110": true, "10": false, "11?": nil},
		score.Max:      {"0h": 0.5, "1?": nil}, score.Min: {"1h": 0.5}, score.Average: {"01h": 0.5, "100": 0.3333333333},
	} {
		kind, other := score.TrueFalse, score.FloatScale
		if a == score.Max || a == score.Min || a == score.Average {
			kind, other = other, kind
		}
		for values, want := range cases {
			if got, err := a.Of(scores(kind, values)); err != nil || got.Typed() != want {
				t.Errorf("%s of %s: got %v, %v", a, values, got.Typed(), err)
			}
		}
		if _, err := a.Of(scores(other, "1")); err == nil {
			t.Errorf("%s took a %s score", a, other)
		}
	}
}

func TestMergingAndJSON(t *testing.T) {
	of := func(category string, value float64, metadata map[string]any) score.Score {
		return score.Score{Kind: score.FloatScale, Complete: true, Value: value, Categories: []string{category}, Metadata: metadata}
	}
	got, err := score.Max.ByCategory([]score.Score{of("b", 0.1, map[string]any{"same": "x", "differs": 1}), of("a", 1, nil), of("b", 0.3, map[string]any{"differs": 2})})
	check(t, err)
	text, err := json.Marshal(got)
	check(t, err)
	var back []score.Score
	check(t, json.Unmarshal(text, &back))
	if want := []score.Score{of("a", 1, nil), of("b", 0.3, map[string]any{"same": "x"})}; !reflect.DeepEqual(back, want) {
		t.Errorf("got %s", text)
	}
	for _, bad := range []string{`"complete","value":null`, `"undetermined","value":0.5`, `"complete","value":1.5`, `"complete","value":true`, `"complete","value":[]`} {
		if json.Unmarshal([]byte(`{"type":"float_scale","status":`+bad+`}`), new(score.Score)) == nil {
			t.Errorf("accepted %s", bad)
		}
	}
}
