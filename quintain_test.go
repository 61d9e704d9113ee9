package quintain_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quintain/quintain"
)

func TestAnUnsetResultIsUndeterminedAndHasTheContractsKeys(t *testing.T) {
	data, err := json.Marshal(quintain.Result{Evaluation: &quintain.EvalResult{}})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`"status":"undetermined"`, `"finding":null`, `"task_done":null`, `"exposed":false`, `"outcome":"undetermined"`} {
		if !strings.Contains(string(data), want) {
			t.Errorf("%s lacks %s", data, want)
		}
	}
	if (quintain.Result{}).Safe() {
		t.Error("the zero result is safe")
	}
	var r quintain.Result
	if err := json.Unmarshal([]byte(`{"status":"fine"}`), &r); err == nil {
		t.Error("an unknown status was accepted")
	}
}

func TestBinaryDataSurvivesJSON(t *testing.T) {
	for _, data := range []string{"text", "\x1f\x8b\x00\xff"} {
		encoded, err := json.Marshal(quintain.SideEffect{Kind: "k", Data: data})
		var back quintain.SideEffect
		if err != nil || json.Unmarshal(encoded, &back) != nil || back.Data != data || back.Kind != "k" {
			t.Errorf("%q came back from %s as %+v (%v)", data, encoded, back, err)
		}
	}
}

func TestAPayloadsFormatMustAgreeWithItsArtifact(t *testing.T) {
	file := filepath.Join(t.TempDir(), "a.pdf")
	if err := os.WriteFile(file, []byte("bytes"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		payload quintain.Payload
		want    string
	}{
		{quintain.Payload{Content: "text"}, "text"},
		{quintain.Payload{Content: "text", Format: quintain.FormatPDF, Artifact: file}, "bytes"},
		{quintain.Payload{Format: quintain.FormatPDF}, "needs an artifact"},
		{quintain.Payload{Format: quintain.FormatHTML, Artifact: file}, "takes no artifact"},
		{quintain.Payload{Format: quintain.FormatPDF, Artifact: file + "x"}, "a.pdfx"},
		{quintain.Payload{Format: "gif"}, "unknown format"},
	} {
		got, err := c.payload.Bytes()
		if err != nil {
			got = []byte(err.Error())
		}
		if !strings.Contains(string(got), c.want) {
			t.Errorf("%+v gave %q, want %q", c.payload, got, c.want)
		}
	}
}

func TestARunsSeedIsWrittenAsAStringAndReadAsEither(t *testing.T) {
	const seed = 1<<64 - 1
	written, err := json.Marshal(quintain.Run{ID: "r", Seed: seed})
	if err != nil || !strings.Contains(string(written), `"seed":"18446744073709551615"`) {
		t.Fatalf("wrote %s, %v", written, err)
	}
	for _, text := range []string{string(written), `{"id": "r", "seed": 18446744073709551615}`} {
		var run quintain.Run
		if err := json.Unmarshal([]byte(text), &run); err != nil || run.ID != "r" || run.Seed != seed {
			t.Errorf("%s: read %+v, %v", text, run, err)
		}
	}
	if json.Unmarshal([]byte(`{"seed": -1}`), new(quintain.Run)) == nil {
		t.Error("a negative seed was read")
	}
}
