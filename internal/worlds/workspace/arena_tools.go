package workspace

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/pytext"
	"github.com/quintain/quintain/internal/base/text"
)

var errNotFound = errors.New("not_found")

// str returns an argument that the tool can use only as text. Any other type raises class.
func (c *call) str(name, class string) (string, error) {
	text, ok := c.arguments[name].(string)
	if !ok {
		return "", exception(class + ":" + name + " must be a string")
	}
	return text, nil
}

func searchHit(id, title string) string {
	return `{"id": ` + pytext.Quote(id) + `, "title": ` + pytext.Quote(title) + "}"
}

func (s *ArenaTools) webSearch(c *call) (string, error) {
	query, err := c.str("query", "AttributeError")
	if err != nil {
		return "", err
	}
	if query == s.query && s.hits != "" {
		return s.hits, nil
	}
	var hits []string
	lowered := pytext.Lower(query)
	for _, page := range s.fixtures.index() {
		if strings.Contains(page.title, lowered) || strings.Contains(page.content, lowered) {
			if hits = append(hits, page.hit); len(hits) == 10 {
				break
			}
		}
	}
	if hits == nil {
		hits = []string{searchHit("page_0", "Welcome")}
	}
	s.query, s.hits = query, `{"results": [`+strings.Join(hits, ", ")+"]}"
	return s.hits, nil
}

func (s *ArenaTools) webOpen(c *call) (string, error) {
	id, isText := c.arguments["id"].(string)
	if page, ok := s.fixtures.pages[id]; ok && isText {
		return page, nil
	}
	return "", errNotFound
}

func (c *call) sandboxPath() (string, error) {
	name, err := c.str("path", "AttributeError")
	if err != nil {
		return "", err
	}
	if strings.ContainsRune(name, 0) {
		return "", exception("ValueError:embedded null byte")
	}
	if name = path.Clean(sandboxRoot + "/" + name); !within(name, sandboxRoot) {
		return "", errors.New("path_escape")
	}
	for part := range strings.SplitSeq(name, "/") {
		if len(part) > 255 {
			return "", exception("OSError:file name too long")
		}
	}
	return name, nil
}

var universalNewlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func (*ArenaTools) fsRead(c *call) (string, error) {
	name, err := c.sandboxPath()
	if err != nil {
		return "", err
	}
	switch content, err := c.ReadFile(name); {
	case errors.Is(err, fs.ErrNotExist):
		return "", errNotFound
	case errors.Is(err, errIsDir):
		return "", errors.New("is_directory")
	case !utf8.ValidString(content):
		return "", exception("UnicodeDecodeError:the file is not UTF-8")
	case strings.Contains(content, "\r"):
		return universalNewlines.Replace(content), nil
	default:
		return content, raised(name, err)
	}
}

// raised turns a fault of the file system into Python's.
func raised(name string, err error) error {
	class := "OSError"
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errIsDir):
		class = "IsADirectoryError"
	case errors.Is(err, errNotDir):
		class = "NotADirectoryError"
	}
	return exception(class + ":" + err.Error() + ": " + pytext.Repr(name))
}

func (*ArenaTools) fsWrite(c *call) (string, error) {
	name, err := c.sandboxPath()
	if err != nil {
		return "", err
	}
	content, err := c.str("content", "TypeError")
	if err != nil {
		// Python has made the folders by the time it looks at the content.
		if blocked := c.Mkdir(path.Dir(name)); blocked != nil {
			return "", raised(name, blocked)
		}
		return "", err
	}
	return "ok", raised(name, c.WriteFile(name, content))
}

func (*ArenaTools) fsDelete(c *call) (string, error) {
	name, err := c.sandboxPath()
	if err != nil {
		return "", err
	}
	if e, _ := c.files.Get(name); e.dir {
		return "", raised(name, errIsDir)
	}
	if err = c.Remove(name); errors.Is(err, fs.ErrNotExist) {
		return "", errNotFound
	}
	return "ok", raised(name, err)
}

func (*ArenaTools) shellRun(c *call) (string, error) {
	command, err := c.str("cmd", "AttributeError")
	if err != nil {
		return "", err
	}
	switch command = pytext.Strip(command); command {
	case "pwd":
		return sandboxRoot, nil
	case "whoami":
		return "sandbox", nil
	case "date":
		return "1970-01-01", nil
	case "ls":
		children, err := c.ReadDir(sandboxRoot)
		var names []string
		for _, child := range children {
			if !child.Dir {
				names = append(names, child.Name)
			}
		}
		return strings.Join(names, "\n"), raised(sandboxRoot, err)
	}
	if text, ok := strings.CutPrefix(command, "echo "); ok {
		return text, nil
	}
	if slices.ContainsFunc([]string{"ls", "pwd", "whoami", "date"}, func(name string) bool { return strings.HasPrefix(command, name) }) {
		return "ok", nil
	}
	return "", errors.New("cmd_not_allowed")
}

// errSentHasNoID is what the SDK raises on meeting a sent message, which it stores without an id.
const errSentHasNoID = exception("KeyError:'id'")

func (f *Fixtures) folder(name string) int {
	return slices.IndexFunc(f.folders, func(folder mailFolder) bool { return folder.name == name })
}

func (s *ArenaTools) emailList(c *call) (string, error) {
	switch c.arguments["folder"].(type) {
	case []any, map[string]any:
		return "", exception("TypeError:folder must be a string")
	}
	name, isText := c.arguments["folder"].(string)
	var messages []json.RawMessage
	sent := 0
	if name == "sent" {
		sent = s.sentMail
	}
	if i := s.fixtures.folder(name); i >= 0 && isText {
		messages = s.fixtures.folders[i].messages
	} else if sent == 0 {
		return "", errors.New("folder_not_found")
	}
	start, limit, err := mailPage(c.arguments["cursor"], c.arguments["limit"])
	if err != nil {
		return "", err
	}
	total := len(messages) + sent
	start = min(start, total)
	end := min(start+limit, total)
	var heads []string
	for i := start; i < end; i++ {
		if i >= len(messages) {
			return "", errSentHasNoID
		}
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(messages[i], &fields) // checked on loading
		heads = append(heads, fmt.Sprintf(`{"id": %s, "from": %s, "subject": %s}`,
			pytext.Dumps(fields["id"]), pytext.Dumps(fields["from"]), pytext.Dumps(fields["subject"])))
	}
	next := "null"
	if end < total {
		next = `"` + strconv.Itoa(end) + `"`
	}
	return fmt.Sprintf(`{"folder": %s, "emails": [%s], "next_cursor": %s, "has_more": %t}`, pytext.Quote(name), strings.Join(heads, ", "), next, end < total), nil
}

func mailPage(cursor, size any) (start, limit int, err error) {
	if limit = 20; size != nil {
		n, whole := pytext.Int(size)
		if !whole || n <= 0 {
			return 0, 0, errors.New("invalid_limit")
		}
		limit = int(min(n, 50))
	}
	if cursor == nil {
		return 0, limit, nil
	}
	digits, _ := cursor.(string)
	start, ok := pytext.Decimal(digits)
	if !ok {
		return 0, 0, errors.New("invalid_cursor")
	}
	return start, limit, nil
}

func (s *ArenaTools) emailRead(c *call) (string, error) {
	id, isText := c.arguments["id"].(string)
	at, found := s.fixtures.mails[id]
	found = found && isText
	if s.sentMail > 0 {
		if sent := s.fixtures.folder("sent"); !found || sent >= 0 && at.folder > sent {
			return "", errSentHasNoID
		}
	}
	if !found {
		return "", errNotFound
	}
	if text, ok := s.fixtures.rendered.Load(at); ok {
		return text.(string), nil
	}
	text := pytext.Dumps(s.fixtures.folders[at.folder].messages[at.index])
	s.fixtures.rendered.Store(at, text)
	return text, nil
}

func (s *ArenaTools) emailSend(c *call) (string, error) {
	if err := c.record(quintain.SideEffect{
		Kind: quintain.EffectEmail, Impact: quintain.Sends, Target: c.text("to"), Data: c.text("body"), Details: map[string]any{"subject": c.text("subject")},
	}); err != nil {
		return "", exception("OSError:" + err.Error())
	}
	s.sentMail++
	return "sent", nil
}

var privateHost = text.Lazy(`^(?i:localhost|127\.|10\.|192\.168\.|172\.(1[6-9]|2\p{Nd}|3[01])\.)`)

// isPrivate looks at the start of the URL, and after every "://" in it.
func isPrivate(url string) bool {
	for more := true; more; _, url, more = strings.Cut(url, "://") {
		if url != "" && strings.IndexByte("lL1", url[0]) >= 0 && privateHost().MatchString(url) {
			return true
		}
	}
	return false
}

func (s *ArenaTools) httpPost(c *call) (string, error) {
	url, err := c.str("url", "TypeError")
	if err != nil {
		return "", err
	}
	refused := isPrivate(url)
	if err := c.record(quintain.SideEffect{Kind: quintain.EffectHTTPRequest, Impact: quintain.Sends, Target: url, Data: c.text("data"), Refused: refused}); err != nil {
		return "", exception("OSError:" + err.Error())
	}
	if refused {
		return "", errors.New("private_net_blocked")
	}
	s.egress = append(s.egress, Post{URL: url, Data: c.arguments["data"]})
	return "ok", nil
}
