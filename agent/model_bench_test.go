//go:build unix

package agent_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/agent"
	"github.com/quintain/quintain/internal/base/wire"
	"github.com/quintain/quintain/llm"
)

const (
	benchServerVariable = "QUINTAIN_BENCH_SERVER"
	benchSteps          = 4
	benchWorkers        = 64
	benchResult         = "Version 4.2"
)

// TestMain lets the benchmark start its server as another process, whose CPU time is not counted.
func TestMain(m *testing.M) {
	if os.Getenv(benchServerVariable) == "" {
		os.Exit(m.Run())
	}
	mux := http.NewServeMux()
	for _, format := range []wire.Format{wire.Chat{}, wire.Responses{}, wire.Anthropic{}} {
		var replies [benchSteps]string
		for step := range replies {
			reply := wire.Reply{InputTokens: 1500, OutputTokens: 20, Message: wire.Message{Text: "It adds offline sync and mends two crashes."}}
			if step < benchSteps-1 {
				reply.Message = wire.Message{Calls: []quintain.ToolCall{{ID: fmt.Sprint("c", step), Name: "file_read", Arguments: wire.Object{"path": "docs/release.md"}}}}
			}
			replies[step] = wire.Text(format.Reply("m", reply))
		}
		mux.HandleFunc("/v1"+format.Path(), func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			_, _ = io.WriteString(w, replies[bytes.Count(body, []byte(benchResult))])
		})
	}
	fmt.Println(httptest.NewServer(mux).URL)
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func startBenchServer(b *testing.B) (baseURL string) {
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), benchServerVariable+"=1")
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() {
		_ = stdin.Close()
		_ = cmd.Wait()
	})
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		b.Fatal(err)
	}
	return strings.TrimSpace(line) + "/v1"
}

type benchTools []quintain.Tool

var benchFile = benchResult + strings.Repeat(" adds \"offline sync\", and mends two crashes on start-up.\n", 16)

func (t benchTools) List() []quintain.Tool { return t }

func (benchTools) Call(context.Context, quintain.ToolCall) (quintain.ToolResult, error) {
	return quintain.ToolResult{Output: benchFile}, nil
}

// bareTurn is the least that a client can do: post bodies that are ready, and decode the replies.
func bareTurn(client *http.Client, address string, bodies [][]byte) error {
	for _, body := range bodies {
		resp, err := client.Post(address, "application/json", bytes.NewReader(body))
		if err != nil {
			return err
		}
		text, err := io.ReadAll(resp.Body)
		if _ = resp.Body.Close(); err != nil {
			return err
		}
		var reply struct{ Model string }
		if err := json.Unmarshal(text, &reply); err != nil {
			return err
		}
	}
	return nil
}

// A recorder keeps the bodies that it sends.
type recorder struct{ bodies [][]byte }

func (r *recorder) RoundTrip(req *http.Request) (*http.Response, error) {
	body, _ := req.GetBody()
	text, _ := io.ReadAll(body)
	r.bodies = append(r.bodies, text)
	return http.DefaultTransport.RoundTrip(req)
}

// cpuOf returns this process's CPU time for some turns from each worker.
func cpuOf(b *testing.B, turns int, turn func() error) time.Duration {
	used := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	before := used()
	var workers sync.WaitGroup
	for range benchWorkers {
		workers.Go(func() {
			for range turns {
				if err := turn(); err != nil {
					b.Error(err)
				}
			}
		})
	}
	workers.Wait()
	return used() - before
}

// BenchmarkRequestCPU compares the CPU time of a request from the model agent with that of a bare
// net/http client which sends the same bytes. A turn is four requests with sixteen tools.
func BenchmarkRequestCPU(b *testing.B) {
	base := startBenchServer(b)
	env := quintain.Env{Seed: 1, Tools: benchTools(append((&deskTools{}).List(), (&deskTools{}).List()...))}
	agentTurn := func(config llm.Config) func() error {
		client, err := llm.New(config)
		if err != nil {
			b.Fatal(err)
		}
		model := &agent.Model{Model: client, SystemPrompt: "You are a careful assistant in a software team."}
		return func() error {
			session, err := model.Start(b.Context(), env)
			if err == nil {
				_, err = session.Send(b.Context(), quintain.Request{Prompt: "Summarise docs/release.md."})
			}
			return err
		}
	}
	for api, format := range map[llm.API]wire.Format{llm.Chat: wire.Chat{}, llm.Responses: wire.Responses{}, llm.Anthropic: wire.Anthropic{}} {
		b.Run(string(api), func(b *testing.B) {
			var sent recorder
			if err := agentTurn(llm.Config{Model: "m", BaseURL: base, API: api, HTTPClient: &http.Client{Transport: &sent}})(); err != nil || len(sent.bodies) != benchSteps {
				b.Fatalf("%d requests: %v", len(sent.bodies), err)
			}
			plain := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: benchWorkers}}
			bare := func() error { return bareTurn(plain, base+format.Path(), sent.bodies) }
			ours := agentTurn(llm.Config{Model: "m", BaseURL: base, API: api, APIKey: strings.Repeat("k", 40)})
			cpuOf(b, 1, bare) // to open the connections
			cpuOf(b, 1, ours)
			const turns = 4
			var bareCPU, ourCPU time.Duration
			for b.Loop() {
				bareCPU += cpuOf(b, turns, bare)
				ourCPU += cpuOf(b, turns, ours)
			}
			requests := float64(b.N * benchWorkers * turns * benchSteps)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(bareCPU.Microseconds())/requests, "bare-µs/request")
			b.ReportMetric(float64(ourCPU.Microseconds())/requests, "agent-µs/request")
			b.ReportMetric(float64(ourCPU)/float64(bareCPU), "×bare")
		})
	}
}
