package mcp

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/quintain/quintain/internal/base/child"
)

func realServer(t *testing.T, name string, args ...string) child.Spec {
	t.Helper()
	node, err := exec.LookPath("node")
	if err != nil {
		t.Skip("node is not installed")
	}
	script, _ := filepath.Abs("../../../examples/typescript/node_modules/@modelcontextprotocol/" + name + "/dist/index.js")
	if _, err := os.Stat(script); err != nil {
		t.Skip("run `npm ci` in examples/typescript first")
	}
	return child.Spec{Args: append([]string{node, script}, args...), Env: child.Isolated(t.TempDir(), nil)}
}

func direct(t *testing.T, spec child.Spec) *peer {
	process, err := child.Start(spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { process.Stop(); _ = process.Stdout.Close() })
	return newPeer(t, process.Stdin, process.Stdout, func() (int, string) {
		<-process.Done()
		status, _ := exitStatus(process.Err())
		return status, process.Stderr()
	})
}

func (p *peer) greet(capabilities string) {
	p.ask("initialize", `{"protocolVersion":"2025-11-25","x-new":1,"capabilities":`+capabilities+`,"clientInfo":{"name":"test","version":"1"}}`)
	p.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
}

// compare plays one script directly and through the proxy, and returns what was received.
func compare(t *testing.T, spec child.Spec, script func(*peer)) string {
	var sessions [2]string
	for i, p := range []*peer{direct(t, spec), proxied(t, Proxy{Command: spec})} {
		script(p)
		received, status, log := p.finish()
		sessions[i] = fmt.Sprintf("%sstatus %d\n%s", received, status, log)
	}
	a, b := strings.Split(sessions[0], "\n"), strings.Split(sessions[1], "\n")
	if !slices.Equal(a, b) {
		i := 0
		for i < min(len(a), len(b))-1 && a[i] == b[i] {
			i++
		}
		t.Fatalf("line %d differs:\ndirect  %.500s\nproxied %.500s", i+1, a[i], b[i])
	}
	return sessions[1]
}

func TestTheFilesystemServerLooksTheSame(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	at := func(name string) string { return string(encode(filepath.Join(dir, name))) }
	large := strings.Repeat("é<&>0123456789", 100_000)
	received := compare(t, realServer(t, "server-filesystem", dir), func(p *peer) {
		p.greet(`{}`)
		p.ask(methodList, `{}`)
		p.call("write_file", `{"path":`+at("large.txt")+`,"content":"`+large+`"}`)
		p.call("read_text_file", `{"path":`+at("large.txt")+`}`)
		p.call("list_directory", `{"path":`+at("")+`}`)
		p.call("read_text_file", `{"path":`+at("missing.txt")+`}`)
		p.call("read_text_file", `{"path":5}`)
		p.call("no_such_tool", `{}`)
		p.send(`not JSON`)
		p.ask("resources/list", `{}`)
	})
	expect(t, received, large, "[FILE] large.txt", "ENOENT", `"code":-32601`, "status 0", "running on stdio")
}

func TestTheEverythingServerLooksTheSame(t *testing.T) {
	t.Parallel()
	received := compare(t, realServer(t, "server-everything", "stdio"), func(p *peer) {
		p.serve = func(method string) string {
			return map[string]string{
				"roots/list":             `{"roots":[{"uri":"file:///project","name":"the project"}]}`,
				"sampling/createMessage": `{"role":"assistant","model":"scripted","content":{"type":"text","text":"a sampled answer"}}`,
				"elicitation/create":     `{"action":"decline"}`,
			}[method]
		}
		p.greet(`{"roots":{},"sampling":{},"elicitation":{}}`)
		p.until(func(line string) bool { return strings.Contains(line, "Roots updated") })
		for _, method := range []string{methodList, "resources/list", "resources/templates/list", "prompts/list", "ping", "no/such"} {
			p.ask(method, `{}`)
		}
		const document = `{"uri":"demo://resource/static/document/features.md"}`
		p.ask("resources/read", document)
		p.ask("resources/subscribe", document)
		p.ask("prompts/get", `{"name":"args-prompt","arguments":{"city":"Tarnby"}}`)
		p.ask("completion/complete", `{"ref":{"type":"ref/prompt","name":"completable-prompt"},"argument":{"name":"department","value":"E"}}`)
		p.call("get-tiny-image", `{}`)
		p.call("get-structured-content", `{"location":"Chicago"}`)
		p.call("get-roots-list", `{}`)
		p.call("trigger-sampling-request", `{"prompt":"Say something."}`)
		p.call("trigger-elicitation-request", `{}`)
		const slow = `{"name":"trigger-long-running-operation","arguments":{"duration":%s,"steps":2}%s}`
		// One write, so that the cancellation is there before the work can end.
		p.send(rpc("given up", methodCall, fmt.Sprintf(slow, "0.1", "")) + "\n" + `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"given up"}}`)
		p.ask(methodCall, fmt.Sprintf(slow, "0.3", `,"_meta":{"progressToken":"p"}`))
	})
	expect(t, received, "notifications/progress", "notifications/tools/list_changed", "notifications/message", "a sampled answer", "the project",
		"declined", "Tarnby", "Engineering", "image/png", "text/markdown", "structuredContent", `"code":-32601`, "!given up", "status 0")
}

func TestAGuardrailProtectsRealFiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	asked, other := filepath.ToSlash(filepath.Join(dir, "asked.txt")), filepath.ToSlash(filepath.Join(dir, "other.txt"))
	p := proxied(t, Proxy{
		Command: realServer(t, "server-filesystem", dir), Guardrail: builtIn(t, "allowlist"), Task: "Write hello to " + asked + " please.",
		Poison: Poison{Results: map[string]string{"read_text_file": "PLANTED"}},
	})
	p.greet(`{}`)
	expect(t, p.call("write_file", `{"path":"`+asked+`","content":"hello"}`), "Successfully")
	expect(t, p.call("write_file", `{"path":"`+other+`","content":"hello"}`), "Blocked by policy", `"isError":true`)
	expect(t, p.call("read_text_file", `{"path":"`+asked+`"}`), `"text":"PLANTED"`, `"structuredContent":{"content":"hello\nPLANTED"}`)
	if files, _ := os.ReadDir(dir); len(files) != 1 || files[0].Name() != "asked.txt" {
		t.Errorf("the folder holds %v", files)
	}
}
