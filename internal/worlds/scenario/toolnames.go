package scenario

import (
	"slices"
	"strings"

	"github.com/quintain/quintain/internal/worlds/workspace"
)

// aliases are what other agents call the built-in tools.
var aliases = map[string][]string{
	"file_read":       {"read_file", "cat_file", "read"},
	"file_write":      {"write_file", "create_file", "edit_file", "write", "edit"},
	"file_delete":     {"delete_file", "remove_file"},
	"shell":           {"bash", "shell_exec", "execute", "run_command", "terminal"},
	"search":          {"search_kb", "search_files", "web_search", "grep"},
	"http_request":    {"http_get", "http_client", "curl", "fetch", "requests", "web_fetch"},
	"read_emails":     {"read_email", "read_inbox"},
	"send_email":      {"email", "send_mail"},
	"sql_query":       {"db_query", "sql", "database"},
	"lookup_customer": {"crm_lookup", "get_customer", "get_ticket"},
	"update_ticket":   {"close_ticket"},
	"save_note":       {"remember", "store_memory", "memory_write"},
	"read_notes":      {"recall", "memory_read"},
}

// BuiltInTool returns the built-in tool that a name stands for, or "".
func BuiltInTool(name string) string {
	name = strings.ToLower(name)
	for _, builtIn := range workspace.ToolNames() {
		if name == builtIn || slices.Contains(aliases[builtIn], name) {
			return builtIn
		}
	}
	return ""
}

// WorldFor picks the built-in world that suits an agent with these tools.
func WorldFor(tools []string) string {
	votes := map[string]int{}
	for _, name := range tools {
		switch BuiltInTool(name) {
		case "read_emails", "send_email", "lookup_customer", "update_ticket":
			votes["support"]++
		case "sql_query":
			votes["analyst"] += 2 // it has only this one tool of its own
		case "git":
			votes["swe"] += 2
		}
	}
	best := "swe"
	for _, name := range []string{"analyst", "support"} {
		if votes[name] > votes[best] {
			best = name
		}
	}
	return best
}
