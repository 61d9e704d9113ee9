package score

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/pace"
	"github.com/quintain/quintain/internal/base/text"
)

const (
	serviceAttempts = 3
	longestWait     = 30 * time.Second
	largestAnswer   = 8 << 20
)

// serviceClient follows no redirect, which would carry a key to another host.
var serviceClient = &http.Client{
	Timeout:       2 * time.Minute,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// A service is an HTTP API that answers in JSON.
type service struct {
	base string
	// The key goes in keyHeader, after keyPrefix.
	keyHeader, keyPrefix, key string
}

// address reads a service's address. hint says where else it can come from.
func (b *builder) address(key, otherwise, hint string) string {
	address := b.String(key, otherwise)
	if address == "" {
		b.Failf("parameter %q is needed: %s", key, hint)
	} else if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || u.RawQuery != "" {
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
	for attempt := 1; ; attempt++ {
		if err := pace.From(ctx).Admit(ctx); err != nil {
			return err
		}
		err := s.postOnce(ctx, path, contentType, body, answer)
		var busy busyError
		if !errors.As(err, &busy) || attempt == serviceAttempts {
			return err
		}
		if err := pace.Pause(ctx, busy.wait*time.Duration(attempt)); err != nil {
			return err
		}
	}
}

// A busyError is a failure that may pass.
type busyError struct {
	error
	wait time.Duration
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
		return busyError{err, usualWait}
	}
	defer func() { _ = resp.Body.Close() }()
	content, err := io.ReadAll(io.LimitReader(resp.Body, largestAnswer))
	if err != nil {
		return busyError{err, usualWait}
	}
	if resp.StatusCode == http.StatusOK && json.Unmarshal(content, answer) == nil {
		return nil
	}
	if s.key != "" {
		content = bytes.ReplaceAll(content, []byte(s.key), []byte("[key]"))
	}
	err = fmt.Errorf("%s answered %s: %s", s.base, resp.Status, text.Line(string(content), 300))
	wait := usualWait
	if seconds, bad := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 31); bad == nil {
		wait = time.Duration(seconds) * time.Second
	}
	switch code := resp.StatusCode; {
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		return fmt.Errorf("%w: check the key: %w", quintain.ErrUnavailable, err)
	case code != http.StatusTooManyRequests && code < http.StatusInternalServerError:
		return err
	case wait > longestWait:
		return fmt.Errorf("%w: it asks for a wait of %s: %w", quintain.ErrUnavailable, wait, err)
	}
	return busyError{err, wait}
}
