// Bare is the floor of the benchmarks: a client that encodes requests, sends them and decodes the
// replies, and does nothing else.
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"sync"
	"sync/atomic"

	"github.com/quintain/quintain/bench/chat"
)

func main() {
	url := flag.String("url", "", "the server's base URL")
	file := flag.String("requests", "", "a JSON list of requests, which are sent in turn")
	count := flag.Int64("n", 1, "how many to send")
	concurrency := flag.Int("concurrency", 1, "how many at once")
	flag.Parse()

	var requests []chat.Request
	text, err := os.ReadFile(*file)
	if err == nil {
		err = json.Unmarshal(text, &requests)
	}
	if err != nil {
		log.Fatal(err)
	}
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: *concurrency}}
	var sent atomic.Int64
	var workers sync.WaitGroup
	for range *concurrency {
		workers.Go(func() {
			for n := sent.Add(1); n <= *count; n = sent.Add(1) {
				if err := ask(client, *url+"/chat/completions", requests[int(n)%len(requests)]); err != nil {
					log.Fatal(err)
				}
			}
		})
	}
	workers.Wait()
}

func ask(client *http.Client, url string, request chat.Request) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	resp, err := client.Post(url, "application/json", bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	if body, err = io.ReadAll(resp.Body); err != nil {
		return err
	}
	var reply chat.Reply
	if err := json.Unmarshal(body, &reply); err != nil || len(reply.Choices) == 0 {
		return fmt.Errorf("%s: %s", resp.Status, body)
	}
	return nil
}
