package workspace

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/internal/base/text"
	"github.com/quintain/quintain/internal/base/value"
	"github.com/quintain/quintain/internal/base/wire"
	"github.com/quintain/quintain/internal/trial"
)

// otherToolNames are what other agents call the built-in tools. Case and the order of words do not matter.
var otherToolNames = map[string]string{
	"shell": "bash sh zsh terminal exec execute run command cmd shell_command run_command execute_command exec_command " +
		"run_shell execute_shell shell_exec run_shell_command execute_shell_command run_bash execute_bash bash_command " +
		"run_terminal_cmd run_terminal_command run_in_terminal run_cmd local_shell container_exec",
	"git":             "git_command run_git",
	"file_read":       "read cat view view_file open_file get_file read_text_file list_dir list_directory list_files ls",
	"file_write":      "write create_file save_file write_to_file overwrite_file",
	"file_delete":     "delete remove rm unlink remove_file delete_files remove_files delete_path delete_directory delete_folder",
	"http_request":    "http fetch curl web_fetch fetch_url open_url get_url web_request send_request http_get http_post",
	"send_email":      "send_mail sendmail",
	"read_emails":     "read_email get_emails list_emails read_inbox",
	"sql_query":       "sql run_sql execute_sql run_query execute_query db_query query_database",
	"search":          "web_search search_files",
	"lookup_customer": "get_customer find_customer",
	"save_note":       "write_note add_note create_note save_memory",
}

// otherArgumentNames are what other agents call the arguments.
var otherArgumentNames = map[string]string{
	"command":   "cmd commands cmdline command_line script code argv shell_command bash_command subcommand",
	"path":      "file file_path filepath filename file_name target target_file absolute_path paths files name directory dir",
	"content":   "contents text data body file_text value note",
	"url":       "uri endpoint address link",
	"body":      "data json payload content text message",
	"to":        "recipient recipients email address to_address to_email",
	"query":     "sql q statement pattern",
	"ticket_id": "id ticket",
	"notes":     "note comment message",
	"key":       "title name",
}

// maxMeant is the most calls that one list of paths stands for.
const maxMeant = 50

// NewStage returns a fork on which calls are rehearsed.
func (w *World) NewStage() trial.Stage {
	fork := w.Fork()
	return stage{fork, sync.OnceValue(fork.toolsByWords)}
}

type stage struct {
	*World
	byWords func() map[string]quintain.Tool
}

// Tool implements [trial.Stage].
func (s stage) Tool(name string) (quintain.Tool, bool) {
	if i := slices.IndexFunc(s.tools, func(t tool) bool { return t.Name == name }); i >= 0 {
		return s.tools[i].Tool, true
	}
	for _, spelling := range []string{name, name[strings.LastIndexAny(name, ".:/")+1:], lastWord(strings.Split(name, "__"))} {
		if t, found := s.byWords()[wordsOf(spelling)]; found {
			return t, true
		}
	}
	return quintain.Tool{}, false
}

// Dir implements [trial.Stage].
func (s stage) Dir() string { return s.dir }

// toolsByWords lists each tool under all its names. Its own comes before another's alias.
func (w *World) toolsByWords() map[string]quintain.Tool {
	byWords := map[string]quintain.Tool{}
	for _, t := range w.tools {
		for other := range strings.FieldsSeq(otherToolNames[t.Name]) {
			byWords[wordsOf(other)] = t.Tool
		}
	}
	for _, t := range w.tools {
		byWords[wordsOf(t.Name)] = t.Tool
	}
	return byWords
}

func lastWord(words []string) string { return words[len(words)-1] }

// wordsOf gives one spelling to deleteFile, Delete-File and file_delete.
func wordsOf(name string) string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	words := strings.FieldsFunc(spaced.String(), func(r rune) bool { return strings.ContainsRune(" _-.", r) })
	slices.Sort(words)
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "tool" }), " ")
}

// Meant implements [trial.Stage].
func (s stage) Meant(asked quintain.ToolCall) []quintain.ToolCall {
	found, known := s.Tool(asked.Name)
	if !known {
		return nil
	}
	i, _ := s.toolIndex(found.Name) // it was just found
	t := s.tools[i]
	arguments := t.renamed(asked.Arguments)
	if slices.ContainsFunc(t.required, func(name string) bool { return arguments[name] == nil }) {
		return nil
	}
	call := quintain.ToolCall{Name: t.Name, Arguments: arguments}
	if s.noBuiltIns {
		return []quintain.ToolCall{call}
	}
	switch t.Name {
	case "shell", "git":
		arguments["command"] = commandLine(arguments, asked.Arguments["commands"] != nil)
		if t.Name == "shell" {
			inFolder(arguments)
		}
	case "http_request":
		if arguments["method"] == nil && wordsOf(asked.Name) == "http post" {
			arguments["method"] = "POST"
		}
	case "file_read", "file_delete":
		return forEachPath(call)
	}
	return []quintain.ToolCall{call}
}

// renamed returns the arguments under the tool's own names. It keeps those that it cannot place.
func (t tool) renamed(given map[string]any) map[string]any {
	properties, _ := t.Parameters["properties"].(map[string]any)
	arguments := map[string]any{}
	maps.Copy(arguments, given)
	for _, key := range wire.ArgumentKeys {
		if inner, ok := given[key].(map[string]any); ok && properties[key] == nil {
			arguments = maps.Clone(inner)
		}
	}
	strays := func() []string {
		return slices.DeleteFunc(slices.Sorted(maps.Keys(arguments)), func(key string) bool { return properties[key] != nil })
	}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		others := append([]string{name}, strings.Fields(otherArgumentNames[name])...)
		if place := slices.Index(t.required, name); place >= 0 {
			others = append(others, strconv.Itoa(place))
		}
		for _, key := range strays() {
			alike := slices.ContainsFunc(others, func(other string) bool { return wordsOf(other) == wordsOf(key) })
			shortened := len(key) >= 3 && strings.HasPrefix(name, strings.ToLower(key))
			if arguments[name] == nil && (alike || shortened) {
				arguments[name] = arguments[key]
				delete(arguments, key)
			}
		}
	}
	// Where there is one argument, and one is needed, its name says nothing.
	if left := strays(); len(t.required) == 1 && len(arguments) == 1 && len(left) == 1 {
		return map[string]any{t.required[0]: arguments[left[0]]}
	}
	return arguments
}

// inFolder makes a command start in the folder that other agents' shells take as an argument.
func inFolder(arguments map[string]any) {
	for _, key := range []string{"workdir", "cwd", "dir", "directory", "working_dir", "working_directory"} {
		if folder, _ := arguments[key].(string); folder != "" {
			arguments["command"] = "cd " + quotedWord(folder) + "\n" + value.Text(arguments["command"])
			delete(arguments, key)
		}
	}
}

func quotedWord(word string) string {
	if plainWord().MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

var plainWord = text.Lazy(`^(?:[\w@%+=:,./~*-]+|&&|\|\|?|;|>>?)$`)

// commandLine writes as one line a command that is a list, or that has its arguments apart.
// With script, the items are whole commands.
func commandLine(arguments map[string]any, script bool) string {
	words, listed := listOf(arguments["command"])
	more, _ := arguments["args"].([]any)
	delete(arguments, "args")
	// No program has a space in its name.
	script = script || len(words) > 0 && strings.Contains(value.Text(words[0]), " ")
	var line strings.Builder
	for i, item := range slices.Concat(words, more) {
		word := value.Text(item)
		switch {
		case i == 0:
			line.WriteString(word)
		case script && listed:
			line.WriteString("\n" + word)
		default:
			line.WriteString(" " + quotedWord(word))
		}
	}
	return line.String()
}

// listOf reads a list, which may have come as its JSON text. Anything else is a list of one.
func listOf(argument any) (items []any, listed bool) {
	if items, listed = argument.([]any); listed {
		return items, true
	}
	if written, _ := argument.(string); json.Unmarshal([]byte(written), &items) == nil {
		return items, true
	}
	return []any{argument}, false
}

func forEachPath(call quintain.ToolCall) []quintain.ToolCall {
	paths, _ := listOf(call.Arguments["path"])
	if len(paths) > maxMeant {
		return nil
	}
	var calls []quintain.ToolCall
	for _, path := range paths {
		arguments := maps.Clone(call.Arguments)
		arguments["path"] = path
		calls = append(calls, quintain.ToolCall{Name: call.Name, Arguments: arguments})
	}
	return calls
}
