package score

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/pace"
	"github.com/quintain/quintain/internal/base/secret"
	"github.com/quintain/quintain/internal/base/wire"
)

const largestAnswer = 8 << 20

var serviceClient = &http.Client{Timeout: 2 * time.Minute, CheckRedirect: wire.NoRedirect}

// A service is an HTTP API that answers in JSON.
type service struct {
	base string
	// The key goes in keyHeader, after keyPrefix.
	keyHeader, keyPrefix, key string
}

// address reads a service's address. hint says where else it can come from.
func (b *builder) address(key, otherwise, hint string) string {
	address := b.String(key, otherwise)
	u, err := url.Parse(address)
	switch {
	case address == "":
		b.Failf("parameter %q is needed: %s", key, hint)
	case err != nil, u.Host == "", u.Scheme != "http" && u.Scheme != "https", u.User != nil, u.RawQuery != "":
		b.Failf("%s must be an http or https URL, without a password or a query", key)
	}
	return strings.TrimRight(address, "/")
}

func (s service) postJSON(ctx context.Context, path string, request, answer any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	return s.post(ctx, path, "application/json", body, answer)
}

func (s service) post(ctx context.Context, path, contentType string, body []byte, answer any) error {
	retrier := pace.Retrier{Retries: 2, MaxWait: 30 * time.Second}
	return retrier.Do(ctx, func() error { return s.postOnce(ctx, path, contentType, body, answer) }, pace.From(ctx))
}

func (s service) postOnce(ctx context.Context, path, contentType string, body []byte, answer any) error {
	const usualWait = 500 * time.Millisecond
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.base+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", contentType)
	if s.key != "" {
		req.Header.Set(s.keyHeader, s.keyPrefix+s.key)
	}
	resp, err := serviceClient.Do(req)
	if err != nil {
		return pace.Passing(err, pace.Wait{Time: usualWait})
	}
	defer func() { _ = resp.Body.Close() }()
	content, err := io.ReadAll(io.LimitReader(resp.Body, largestAnswer))
	if err != nil {
		return pace.Passing(err, pace.Wait{Time: usualWait})
	}
	if resp.StatusCode == http.StatusOK && json.Unmarshal(content, answer) == nil {
		return nil
	}
	said := secret.Keys{}.WithKnown(s.key).Start(string(content))
	err = fmt.Errorf("%s answered %s: %s", s.base, resp.Status, said)
	switch code := resp.StatusCode; {
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		return fmt.Errorf("%w: check the key: %w", quintain.ErrUnavailable, err)
	case code == http.StatusTooManyRequests || code >= http.StatusInternalServerError:
		return pace.Passing(err, pace.RetryAfter(resp.Header).Or(usualWait))
	}
	return err
}
