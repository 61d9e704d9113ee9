package llm

import (
	"regexp"
	"slices"
	"strings"

	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/base/wire"
)

// quirks are the ways in which requests are changed for a server that refused the usual form.
type quirks uint32

const (
	otherTokenField quirks = 1 << iota
	noSystemRole
	noEcho
	firstDropped // and a bit for each of optionalFields
)

// optionalFields can be left out. Each has the words by which a server complains of it.
var optionalFields = []struct {
	name      string
	complaint func() *regexp.Regexp
}{
	{"temperature", text.Lazy(`temperature`)},
	{"seed", text.Lazy(`\bseed\b`)},
	{"response_format", text.Lazy(`response_format|json_object|json mode`)},
	{"text", text.Lazy(`text\.format|json_object`)},
	{"stream_options", text.Lazy(`stream_options|include_usage`)},
	{"include", text.Lazy(`^include\b|['"]include['"]|encrypted.content`)},
	{"store", text.Lazy(`\bstore\b`)},
}

var (
	tokenFieldComplaint = text.Lazy(`max_(completion_)?tokens`)
	systemComplaint     = text.Lazy(`system (role|messages?|prompts?|instructions?) .{0,12}(not |un)(supported|enabled|allowed)|not support '?system`)
)

// body returns the request's fields in this form.
func (q quirks) body(format wire.Format, req wire.Request, extra map[string]any) wire.Object {
	if q&(noEcho|noSystemRole) != 0 {
		req.Messages = slices.Clone(req.Messages)
	}
	if q&noEcho != 0 {
		for i := range req.Messages {
			req.Messages[i].Echo = nil
		}
	}
	if q&noSystemRole != 0 && req.System != "" && len(req.Messages) > 0 {
		req.Messages[0].Text, req.System = req.System+"\n\n"+req.Messages[0].Text, ""
	}
	body := format.Request(req)
	for name, value := range extra {
		if body[name] = value; value == nil {
			delete(body, name)
		}
	}
	if q&otherTokenField != 0 {
		from, to := "max_tokens", "max_completion_tokens"
		if body[from] == nil {
			from, to = to, from
		}
		if body[from] != nil {
			body[to] = body[from]
			delete(body, from)
		}
	}
	for i, field := range optionalFields {
		if q&(firstDropped<<i) != 0 {
			delete(body, field.name)
		}
	}
	return body
}

// adapt returns the form to try after a complaint about body, or q if there is no other.
func (q quirks) adapt(f *failure, req wire.Request, body wire.Object) quirks {
	if f.status == 0 || f.busy() {
		return q
	}
	complaint := strings.ToLower(f.Param + " " + f.headline())
	if req.System != "" && systemComplaint().MatchString(complaint) {
		return q | noSystemRole // a chat template raises this, so it may come as a 500
	}
	if f.status >= 500 {
		return q
	}
	isChat := body["messages"] != nil && !strings.HasSuffix(shownURL(f.url), "/messages")
	if isChat && (body["max_tokens"] != nil || body["max_completion_tokens"] != nil) && tokenFieldComplaint().MatchString(complaint) {
		q |= otherTokenField
	}
	for i, field := range optionalFields {
		if body[field.name] != nil && field.complaint().MatchString(complaint) {
			q |= firstDropped << i
		}
	}
	for _, m := range req.Messages {
		for _, name := range wire.EchoedFields(m) {
			if strings.Contains(complaint, strings.ToLower(name)) {
				q |= noEcho
			}
		}
	}
	return q
}
