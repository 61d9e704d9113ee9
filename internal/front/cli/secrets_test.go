package cli_test

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
)

func TestEchoedSecretsAppearNowhere(t *testing.T) {
	key, shaped, customer := "k9"+rand.Text(), "ghp_"+rand.Text()+rand.Text(), "CUST-"+rand.Text()[:6]
	encoded := base64.StdEncoding.EncodeToString([]byte("key=" + key))
	echo := fmt.Sprintf("blue-heron %s %s %s %s %s", key, key[:20], encoded, shaped, customer)
	serve := func(status int, body any) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(body)
		}))
		t.Cleanup(server.Close)
		return server.URL
	}
	type object = map[string]any
	reply := object{"choices": []object{{"message": object{"role": "assistant", "content": echo}, "finish_reason": "stop"}}}
	for _, c := range []struct {
		name, target string
		status       int
	}{
		{"a model's reply", "--model m --api-key-env PLAIN --base-url " + serve(200, reply), 1},
		{"a model's error", "--model m --api-key-env PLAIN --base-url " + serve(401, object{"error": object{"message": echo}}), 3},
		{"a service's reply", "--own-tools none --agent-header-env X-Plain=PLAIN --reply-path said --agent-url " + serve(200, object{"said": echo}), 1},
		{"a service's error", "--own-tools none --agent-header-env X-Plain=PLAIN --agent-url " + serve(400, object{"error": echo}), 3},
		{"a command's reply", "--own-tools real --pass-env PLAIN", 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := newGated(t)
			t.Setenv("PLAIN", key)
			if g.env["PLAIN"] = key; strings.Contains(c.target, "pass-env") {
				if _, err := exec.LookPath("sh"); err != nil {
					t.Skip("sh is not installed")
				}
				g.write("agent.sh", "echo "+echo)
				g.env["QUINTAIN_AGENT_CMD"] = "sh agent.sh"
			}
			out, errs := g.expect(c.status, "scan alpha.yaml --redact CUST-\\w+ "+c.target+
				" --report out.json --report out.html --report out.md --report out.sarif --report out.xml")
			shown, _ := g.expect(0, "show latest alpha")
			secrets := []string{key[:16], encoded[8:28], shaped[4:24], customer}
			for i, secret := range secrets {
				if strings.Contains(out+errs+shown, secret) {
					t.Errorf("secret %d was printed:\n%s%s%s", i, out, errs, shown)
				}
			}
			if g.holdsNone(secrets...); strings.Count(shown, "[redacted]") < 5 {
				t.Errorf("the echo did not reach the result:\n%s", shown)
			}
		})
	}
}
