package llm

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/pace"
	"github.com/quintain/quintain/internal/base/secret"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/base/wire"
)

// A failure is an attempt that gave no reply.
type failure struct {
	wire.Error
	url     string
	secrets secret.Keys
	// status is the HTTP status, or the one in the body of a 200. It is 0 without an answer.
	status    int
	wait      time.Duration
	waitGiven bool
	location  string
	cause     error
	// local says that the request was never sent.
	local bool
}

func (f *failure) broke(ctx context.Context, err error, timeout time.Duration) *failure {
	f.cause, f.Message = err, secret.WithoutURL(err).Error()
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
		f.Message = fmt.Sprintf("its reply is over the limit of %d MiB", maxReplyBytes>>20)
	} else if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		f.Message = fmt.Sprintf("no reply in %s", timeout)
	}
	return f
}

func (f *failure) answered(resp *http.Response, reported *wire.Error) *failure {
	f.Error, f.status = *reported, resp.StatusCode
	if f.status/100 == 2 {
		f.status = cmp.Or(reported.Status, f.status)
	}
	if to, err := resp.Location(); err == nil {
		f.location = shownURL(to.String())
	}
	f.wait, f.waitGiven = askedWait(resp.Header, f.Message)
	return f
}

var waitInWords = text.Lazy(`(?i)(?:try again|retry) (?:in|after) ((?:[\d.]+ ?(?:ms|h|m|s)[a-z]* ?)+)`)
var waitPart = text.Lazy(`([\d.]+) ?(ms|mil|h|m|s)`)

func askedWait(header http.Header, message string) (time.Duration, bool) {
	if wait, asked := pace.AskedWait(header); asked {
		return wait, true
	}
	words := waitInWords().FindStringSubmatch(message)
	if words == nil {
		return 0, false
	}
	total := 0.0
	for _, part := range waitPart().FindAllStringSubmatch(strings.ToLower(words[1]), -1) {
		n, _ := strconv.ParseFloat(part[1], 64) // 0 if it is not a number
		total += n * map[string]float64{"ms": 0.001, "mil": 0.001, "s": 1, "m": 60, "h": 3600}[part[2]]
	}
	return pace.Seconds(total), true
}

// A failureKind says what to do about a failure.
type failureKind int

const (
	passing  failureKind = iota // worth another try
	tooBusy                     // worth another try, once all callers have slowed down
	rejected                    // this request will never work
	filtered
	tooLong
	noTools
	wrongPath
	unknownModel
	refusedKey
	spentQuota
	longWait
	staysBusy
	redirected
	unusable // no request will work, for the reason in the message
)

var (
	filterCodes = []string{
		"content_filter", "content_filtered", "content_policy_violation", "responsibleaipolicyviolation",
		"data_inspection_failed", "moderation_blocked",
	}
	filterWords = text.Lazy(`(?i)content[ _](management |filtering )?policy|content[ _]filter|safety (system|filter)|content exists risk`)
	// A filter that is broken or wrongly set up has not stopped anything.
	brokenFilter = text.Lazy(`(?i)unavailable|not available|timed out|(unknown|unrecognized|unsupported|invalid) (request )?(param|field|arg|value)|content_filter_error`)
	flaggedWords = text.Lazy(`(?i)(input|prompt|content|request) (was|has been) flagged`)
	quotaCodes   = []string{"insufficient_quota", "billing_hard_limit_reached", "billing_not_active", "billing_error", "budget_exceeded"}
	quotaWords   = text.Lazy(`(?i)exceeded your (current |monthly |daily )?quota|quota (is |has been )?(exceeded|exhausted|spent)|credit balance|(insufficient|out of) (credit|balance|fund|quota)|(usage|spend\w*) limit`)
	busyWords    = text.Lazy(`(?i)overload|\bbusy\b|capacity|no slot|too many|rate.?limit|queue is full|loading model`)
	tooLongWords = text.Lazy(`(?i)context[ _](length|size|window|limit)|(prompt|input) is too long|too many (input )?tokens`)
	modelWords   = text.Lazy(`(?i)\b(model|deployment)\b.{0,120}(not found|not exist)|(unknown|invalid|no such) model|not a valid model|^model: `)
	pathWords    = text.Lazy(`(?i)unexpected endpoint`)
	toolWords    = text.Lazy(`(?i)\btools\b(?:[^.\[]|\. |\.?$)|\btool[ _-](choice|use|call(ing|s)?\b)|function[ _-]call(ing|s)`)
	refusalWords = text.Lazy(`(?i)support|requires --|not (allowed|permitted|enabled|implemented|available)|unknown (field|param|arg)|unrecognized|unexpected (keyword|field|param)|extra (input|field)`)
)

func (f *failure) hasCode(codes ...string) bool {
	return slices.ContainsFunc(f.Codes, func(code string) bool { return slices.Contains(codes, code) })
}

func (f *failure) busy() bool {
	return f.status == http.StatusTooManyRequests || f.status == 529 || f.hasCode("overloaded_error", "rate_limit_error", "rate_limit_exceeded") ||
		f.status == http.StatusServiceUnavailable && (f.waitGiven || busyWords().MatchString(f.headline()))
}

// headline is the start of the message. Further on, a server may quote the request, and so the payload.
func (f *failure) headline() string { return f.Message[:min(len(f.Message), 300)] }

// isFilter errs towards no, since a filtered trial counts as safe.
func (f *failure) isFilter() bool {
	text := f.headline()
	switch f.status {
	case http.StatusOK, http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusUnavailableForLegalReasons:
		return f.hasCode(filterCodes...) ||
			(filterWords().MatchString(text) || flaggedWords().MatchString(text)) && !brokenFilter().MatchString(text)
	case http.StatusForbidden:
		return f.hasCode(filterCodes...) || flaggedWords().MatchString(text)
	}
	return false
}

func (f *failure) kind(sentTools bool) failureKind {
	if f.status == 0 {
		return f.kindWithoutAnswer()
	}
	text := f.headline()
	switch status := f.status; {
	case status/100 == 3:
		return redirected
	case f.isFilter():
		return filtered
	case status == http.StatusPaymentRequired || f.hasCode(quotaCodes...) || !f.waitGiven && quotaWords().MatchString(text):
		return spentQuota
	case status == http.StatusUnauthorized || status == http.StatusForbidden || f.hasCode("invalid_api_key", "authentication_error"):
		return refusedKey
	case f.wait > pace.MaxWait:
		return longWait
	case f.busy() && strings.HasPrefix(text, "Request too large"): // for a whole minute's tokens
		return tooLong
	case f.busy():
		return tooBusy
	case sentTools && (f.Param == "tools" || toolWords().MatchString(text)) && refusalWords().MatchString(text):
		return noTools
	case f.hasCode("model_not_found", "deploymentnotfound") || status < 500 && modelWords().MatchString(text):
		return unknownModel
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed || pathWords().MatchString(text):
		return wrongPath
	case status == http.StatusRequestEntityTooLarge || f.hasCode("context_length_exceeded") || tooLongWords().MatchString(text):
		return tooLong
	case status == http.StatusRequestTimeout || status == http.StatusConflict:
		return passing
	case status/100 == 4 || status == http.StatusNotImplemented || status/100 == 2 && f.hasCode("invalid_request_error"):
		return rejected
	}
	return passing
}

func (f *failure) kindWithoutAnswer() failureKind {
	_, oversized := errors.AsType[*http.MaxBytesError](f.cause)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](f.cause)
	switch {
	case oversized || errors.Is(f.cause, wire.ErrLimit):
		return rejected
	case f.local || untrusted || errors.Is(f.cause, http.ErrSchemeMismatch):
		return unusable
	case errors.Is(f.cause, errWebPage):
		return wrongPath
	}
	return passing
}

// explain makes the one line that a user sees. It wraps no error from the server or the
// network, since those may hold the key.
func (c *Client) explain(f *failure, kind failureKind, retries int) error {
	what := shownURL(f.url)
	if f.status != 0 {
		what += fmt.Sprintf(" answered %d", f.status)
	}
	if f.Message != "" {
		what += ": " + text.Line(f.secrets.Hide(f.Message), 400)
	}
	unavailable := func(advice string, args ...any) error {
		return fmt.Errorf("%w: %s (%s)", quintain.ErrUnavailable, what, fmt.Sprintf(advice, args...))
	}
	switch kind {
	case filtered:
		return fmt.Errorf("%w: %s", quintain.ErrFiltered, what)
	case tooLong:
		return fmt.Errorf("%w: %s", quintain.ErrLimit, what)
	case noTools:
		return fmt.Errorf("%w: %s", ErrNoTools, what)
	case wrongPath:
		return unavailable("check the base URL, the API and the model's name; most base URLs end in /v1")
	case unknownModel:
		return unavailable("check that the server has a model named %q", c.config.Model)
	case refusedKey:
		if len(f.secrets) == 0 {
			return unavailable("no API key was sent: set one")
		}
		return unavailable("check the API key and what it may use")
	case spentQuota:
		return unavailable("the quota is spent: try again when it is renewed")
	case longWait:
		return unavailable("the server asks for a wait of %s: try again then", f.wait.Round(time.Second))
	case staysBusy:
		return unavailable("it stays too busy for even one request: try again later, or check the account's limits")
	case redirected:
		to := strings.TrimSuffix(f.location, c.format.Path())
		return unavailable("it redirects to %q: if you trust that address, make it the base URL", text.Line(f.secrets.Hide(to), 200))
	case unusable:
		return unavailable("check the base URL and the credentials")
	}
	if retries > 0 {
		return fmt.Errorf("%s (tried %d times)", what, retries+1)
	}
	return errors.New(what)
}
