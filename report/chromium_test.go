package report

import (
	"bufio"
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

// A browser is one tab of a headless Chromium, driven over the DevTools protocol on a pair of pipes.
type browser struct {
	t       *testing.T
	send    *os.File
	receive *os.File
	replies *bufio.Reader
	session string
	lastID  int
	loads   int
	// trouble holds what a quiet page never causes: errors, policy violations, dialogs and requests.
	trouble []string
}

type message struct {
	ID     int
	Method string
	Params json.RawMessage
	Result json.RawMessage
	Error  json.RawMessage
}

func findChromium(t *testing.T) string {
	t.Helper()
	if testing.Short() || runtime.GOOS == "windows" {
		t.Skip("the browser tests do not run with -short, or on Windows")
	}
	for _, name := range []string{os.Getenv("QUINTAIN_CHROMIUM"), "chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Skip("no Chromium: put it on PATH, or name it in QUINTAIN_CHROMIUM")
	return ""
}

func startBrowser(t *testing.T) *browser {
	t.Helper()
	program := findChromium(t)
	// Chromium's helpers may write here for a moment after it exits, which would fail t.TempDir.
	profile, err := os.MkdirTemp("", "quintain-chromium-")
	must(t, err)
	cmd := exec.Command(program, "--headless", "--remote-debugging-pipe", "--user-data-dir="+profile,
		"--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND", "--hide-scrollbars")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // it will not start as root otherwise
	}
	theirIn, send, err := os.Pipe()
	must(t, err)
	receive, theirOut, err := os.Pipe()
	must(t, err)
	cmd.ExtraFiles = []*os.File{theirIn, theirOut}
	must(t, cmd.Start())
	must(t, theirIn.Close())
	must(t, theirOut.Close())
	t.Cleanup(func() {
		_ = send.Close() // which makes it exit
		kill := time.AfterFunc(10*time.Second, func() { _ = cmd.Process.Kill() })
		_ = cmd.Wait()
		kill.Stop()
		_ = receive.Close()
		_ = os.RemoveAll(profile)
	})

	b := &browser{t: t, send: send, receive: receive, replies: bufio.NewReader(receive)}
	var tab struct{ TargetID, SessionID string }
	b.call("Target.createTarget", object{"url": "about:blank"}, &tab)
	b.call("Target.attachToTarget", object{"targetId": tab.TargetID, "flatten": true}, &tab)
	b.session = tab.SessionID
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		b.call(domain+".enable", nil, nil)
	}
	return b
}

func (b *browser) call(method string, params object, result any) {
	b.t.Helper()
	b.lastID++
	command, err := json.Marshal(struct {
		ID      int    `json:"id"`
		Method  string `json:"method"`
		Params  object `json:"params,omitempty"`
		Session string `json:"sessionId,omitempty"`
	}{b.lastID, method, params, b.session})
	must(b.t, err)
	_, err = b.send.Write(append(command, 0))
	must(b.t, err)
	reply := b.next()
	for reply.ID != b.lastID {
		reply = b.next()
	}
	if reply.Error != nil {
		b.t.Fatalf("%s: %s", method, reply.Error)
	}
	if result != nil {
		must(b.t, json.Unmarshal(reply.Result, result))
	}
}

func (b *browser) next() message {
	b.t.Helper()
	must(b.t, b.receive.SetReadDeadline(time.Now().Add(3*time.Minute)))
	data, err := b.replies.ReadBytes(0)
	if err != nil {
		b.t.Fatalf("Chromium stopped answering: %v; before that: %q", err, b.trouble)
	}
	var m message
	must(b.t, json.Unmarshal(data[:len(data)-1], &m))
	switch m.Method {
	case "Page.loadEventFired":
		b.loads++
	case "Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening":
		b.trouble = append(b.trouble, string(m.Params))
	case "Network.requestWillBeSent":
		if !strings.Contains(string(m.Params), `"type":"Document"`) {
			b.trouble = append(b.trouble, string(m.Params))
		}
	}
	return m
}

// open shows a page for the rest of a test, and fails the test if the page causes trouble.
func (b *browser) open(t *testing.T, html, fragment string) {
	t.Helper()
	b.t, b.trouble = t, nil
	path := filepath.Join(t.TempDir(), "report.html")
	must(t, os.WriteFile(path, []byte(html), 0o644))
	b.view(1280, "light")
	before := b.loads
	b.call("Page.navigate", object{"url": (&url.URL{Scheme: "file", Path: path, Fragment: fragment}).String()}, nil)
	for b.loads == before {
		b.next()
	}
	t.Cleanup(func() {
		for _, trouble := range b.trouble {
			t.Errorf("the page caused %s", trouble)
		}
	})
}

func (b *browser) view(width int, scheme string) {
	b.t.Helper()
	b.call("Emulation.setDeviceMetricsOverride", object{"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false}, nil)
	b.call("Emulation.setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": scheme}}}, nil)
}

// eval returns the value of a JavaScript expression, as a string. $ and $$ are querySelector and querySelectorAll.
func (b *browser) eval(expression string) string {
	b.t.Helper()
	const helpers = "const $ = (s) => document.querySelector(s), $$ = (s) => [...document.querySelectorAll(s)];"
	var reply struct {
		Result           struct{ Value string }
		ExceptionDetails json.RawMessage
	}
	b.call("Runtime.evaluate", object{"expression": "(async () => {" + helpers + "return String(await (" + expression + "))})()", "awaitPromise": true}, &reply)
	if reply.ExceptionDetails != nil {
		b.t.Fatalf("%s: %s", expression, reply.ExceptionDetails)
	}
	return reply.Result.Value
}

func (b *browser) expect(expression, want string) {
	b.t.Helper()
	if got := b.eval(expression); got != want {
		b.t.Errorf("%s = %q, want %q", expression, got, want)
	}
}

// press presses keys, each a character, Enter or Escape.
func (b *browser) press(keys ...string) {
	b.t.Helper()
	for _, key := range keys {
		down := object{"type": "keyDown", "key": key, "text": key}
		switch key {
		case "Enter":
			down["text"], down["windowsVirtualKeyCode"] = "\r", 13
		case "Escape":
			down["text"], down["windowsVirtualKeyCode"] = "", 27
		}
		b.call("Input.dispatchKeyEvent", down, nil)
		b.call("Input.dispatchKeyEvent", object{"type": "keyUp", "key": key}, nil)
	}
}

func (b *browser) typeText(text string) {
	b.t.Helper()
	b.call("Input.insertText", object{"text": text}, nil)
}

func (b *browser) screenshot(path string, width int) {
	b.t.Helper()
	var shot struct{ Data []byte }
	clip := object{"x": 0, "y": 0, "width": width, "height": json.Number(b.eval("Math.min(document.documentElement.scrollHeight, 3200)")), "scale": 1}
	b.call("Page.captureScreenshot", object{"captureBeyondViewport": true, "clip": clip}, &shot)
	must(b.t, os.WriteFile(path, shot.Data, 0o644))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
