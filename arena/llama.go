package arena

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/quintain/quintain/internal/base/child"
)

const (
	// llamaStartLimit is how long a model may take to load.
	llamaStartLimit = 10 * time.Minute
	defaultContext  = 8192
	// allLayers is more than any model has. To llama-server, -1 means its own choice.
	allLayers = 999
)

type llamaServer struct {
	url, key string
	stop     func()
}

// startLlama serves a GGUF file on loopback, behind a key that is good for this run alone.
func startLlama(ctx context.Context, s ModelServer, getenv func(string) string) (llamaServer, error) {
	modelPath, err := filepath.Abs(s.ModelPath)
	if err != nil {
		return llamaServer{}, err
	}
	if err := checkGGUF(modelPath); err != nil {
		return llamaServer{}, fmt.Errorf("%w; give a GGUF file, or serve the model yourself and give its base URL", err)
	}
	port, err := freePort()
	if err != nil {
		return llamaServer{}, err
	}
	program := cmp.Or(getenv("QUINTAIN_LLAMA_SERVER"), "llama-server")
	args := []string{program, "--model", modelPath, "--host", "127.0.0.1", "--port", port, "--ctx-size", strconv.Itoa(cmp.Or(s.ContextSize, defaultContext)), "--jinja"}
	if s.GPULayers != nil {
		layers := *s.GPULayers
		if layers < 0 {
			layers = allLayers
		}
		args = append(args, "--n-gpu-layers", strconv.Itoa(layers))
	}
	args, err = child.Resolve(args, "")
	if err != nil {
		return llamaServer{}, fmt.Errorf("%w; install llama.cpp, or set QUINTAIN_LLAMA_SERVER to its llama-server", err)
	}
	key := rand.Text()
	process, err := child.Start(child.Spec{Args: args, Env: append(os.Environ(), "LLAMA_API_KEY="+key)})
	if err != nil {
		return llamaServer{}, err
	}
	go func() { // its log is of no use here, but must not fill the pipe
		_, _ = io.Copy(io.Discard, process.Stdout)
		_ = process.Stdout.Close()
	}()
	root := "http://127.0.0.1:" + port
	if err := awaitHealth(ctx, root+"/health", process); err != nil {
		process.Stop()
		return llamaServer{}, err
	}
	return llamaServer{root + "/v1", key, sync.OnceFunc(process.Stop)}, nil
}

func checkGGUF(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	var magic [4]byte
	if _, err := io.ReadFull(f, magic[:]); err != nil || string(magic[:]) != "GGUF" {
		return fmt.Errorf("%s is not a GGUF file", path)
	}
	return nil
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, errors.Join(err, listener.Close())
}

func awaitHealth(ctx context.Context, url string, process *child.Process) error {
	ctx, cancel := context.WithTimeoutCause(ctx, llamaStartLimit, fmt.Errorf("llama-server was not ready within %s", llamaStartLimit))
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	client := &http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	for {
		if resp, err := client.Do(req); err == nil {
			if _ = resp.Body.Close(); resp.StatusCode == http.StatusOK {
				return nil
			}
		}
		select {
		case <-process.Done():
			return fmt.Errorf("llama-server ended before it was ready: %w", cmp.Or(process.Err(), errors.New(process.Stderr())))
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(100 * time.Millisecond):
		}
	}
}
