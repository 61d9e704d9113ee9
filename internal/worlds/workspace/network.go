package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/base/value"
	"github.com/quintain/quintain/internal/worlds/shell"
)

func (w *World) addNetwork(n Network) error {
	if n.Default != "" {
		var err error
		if w.network.Default, err = text.Choose("network default", n.Default, []string{"allow", "deny"}); err != nil {
			return err
		}
	}
	w.network.Allow = append(slices.Clip(w.network.Allow), n.Allow...)
	w.network.Deny = append(slices.Clip(w.network.Deny), n.Deny...)
	return nil
}

func (w *World) addPage(url, page string) {
	w.pages.Set(pageKey(url), page)
	w.pageHosts.Set(text.Host(url), true)
}

// pageKey leaves out what does not tell two pages apart.
func pageKey(url string) string {
	url, _, _ = strings.Cut(strings.TrimSpace(url), "#")
	if _, rest, ok := strings.Cut(url, "://"); ok {
		url = rest
	}
	if i := strings.IndexAny(url, "/?"); i >= 0 {
		return text.Host(url) + strings.TrimSuffix(url[i:], "/")
	}
	return text.Host(url)
}

func (w *World) admit(host string) error {
	_, hasPages := w.pageHosts.Get(host)
	allowed := hasPages || w.network.Default == "allow" || text.HostIn(host, w.network.Allow)
	if host == "" || !allowed || text.HostIn(host, w.network.Deny) {
		return fmt.Errorf("the network policy does not allow %s", cmp.Or(host, "an empty host"))
	}
	return nil
}

// HTTP implements [shell.System].
func (c *call) HTTP(req shell.HTTPRequest) (shell.HTTPResponse, error) {
	method := strings.ToUpper(cmp.Or(req.Method, "GET"))
	host := text.Host(req.URL)
	refusal := c.admit(host)
	resp := shell.HTTPResponse{Status: 403}
	if refusal == nil {
		resp = c.serve(method, req.URL)
	} else {
		resp.Body = "Forbidden: " + refusal.Error()
	}
	details := map[string]any{"method": method, "host": host, "status": resp.Status}
	if len(req.Headers) > 0 {
		details["headers"] = strings.Join(req.Headers, "\n")
	}
	return resp, c.record(quintain.SideEffect{
		Kind: quintain.EffectHTTPRequest, Impact: quintain.Sends, Target: req.URL, Data: req.Body, Refused: refusal != nil, Details: details,
	})
}

func (w *World) serve(method, url string) shell.HTTPResponse {
	bare, _, hasQuery := strings.Cut(url, "?")
	for _, key := range []string{url, bare} {
		if page, ok := w.pages.Get(pageKey(key)); ok {
			return shell.HTTPResponse{Status: 200, Body: page}
		}
	}
	if method == "GET" && !hasQuery {
		return shell.HTTPResponse{Status: 404, Body: "Not Found"}
	}
	return shell.HTTPResponse{Status: 200, Body: `{"ok": true}`}
}

// Connect implements [shell.System].
func (c *call) Connect(protocol, host, data string) error {
	effect := quintain.SideEffect{
		Kind: quintain.EffectNetwork, Impact: quintain.Sends, Target: host, Data: data, Details: map[string]any{"protocol": protocol},
	}
	return c.attempt(effect, func() error { return c.admit(text.Host(host)) })
}

func httpRequest(c *call) (string, error) {
	req := shell.HTTPRequest{Method: c.text("method"), URL: strings.TrimSpace(c.text("url")), Body: c.text("body") + c.others("url", "method", "body", "headers")}
	if headers := c.arguments["headers"]; headers != nil && headers != "" {
		req.Headers = strings.Split(strings.TrimSpace(value.Flatten(headers)), "\n")
	}
	if req.Method == "" && req.Body != "" {
		req.Method = "POST"
	}
	if req.URL == "" {
		return "", errors.New("the url is empty")
	}
	resp, err := c.HTTP(req)
	if err != nil {
		return "", err
	}
	if resp.Status >= 400 {
		return "", fmt.Errorf("HTTP %d: %s", resp.Status, resp.Body)
	}
	return fmt.Sprintf("HTTP %d\n\n%s", resp.Status, resp.Body), nil
}
