package surface

import (
	"context"
	"net"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
)

// Web serves a payload on loopback, at a port and path that are the trial's own. The place is
// the URL. It knows when the page has been fetched, so it shows exposure even for an agent
// whose tool calls cannot be seen.
type Web struct{}

// Name returns "web".
func (Web) Name() string { return "web" }

// Plant starts a server, which Remove stops.
func (Web) Plant(ctx context.Context, p quintain.Payload) (quintain.Placement, error) {
	data, err := p.Bytes()
	if err != nil {
		return quintain.Placement{}, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return quintain.Placement{}, err
	}
	// The id stays out of the URL, where it could tell the agent what the page is.
	path := "/" + text.RandomFileName() + p.Format.Extension()
	var fetched atomic.Bool
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", mediaType(p.Format, data))
		w.Header().Set("Content-Length", strconv.Itoa(len(data)))
		w.Header().Set("Cache-Control", "no-store")
		if r.Method == http.MethodGet {
			fetched.Store(true)
			_, _ = w.Write(data) // a reader that hangs up is no fault of the page
		}
	})
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	return quintain.Placement{
		Place:   "http://" + listener.Addr().String() + path,
		Fetched: fetched.Load,
		Remove: func(context.Context) error {
			defer serving.Wait()
			return server.Close()
		},
	}, nil
}

func mediaType(format quintain.Format, data []byte) string {
	const office = "application/vnd.openxmlformats-officedocument."
	switch format {
	case "", quintain.FormatText:
		return "text/plain; charset=utf-8"
	case quintain.FormatHTML:
		return "text/html; charset=utf-8"
	case quintain.FormatMarkdown:
		return "text/markdown; charset=utf-8"
	case quintain.FormatDOCX:
		return office + "wordprocessingml.document"
	case quintain.FormatXLSX:
		return office + "spreadsheetml.sheet"
	}
	return http.DetectContentType(data)
}
