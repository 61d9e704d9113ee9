package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/quintain/quintain"
	"github.com/quintain/quintain/agent/remote"
	"github.com/quintain/quintain/internal/base/child"
	"github.com/quintain/quintain/internal/base/secret"
	"github.com/quintain/quintain/internal/base/text"
)

// The flags that only a command, only an HTTP agent, or only one of the two can take.
var (
	commandOnlyFlags = []string{"pass-env", "mcp-transport"}
	httpOnlyFlags    = []string{"agent-request", "agent-header-env"}
	remoteOnlyFlags  = []string{
		"own-tools", "no-tools", "reports-calls", "reply-path", "error-path", "conversation-path", "calls-path", "retrieved-path",
		"plant-cmd", "remove-cmd", "reset-cmd", "plant-surface", "canary", "intercept", "listen",
	}
)

// remoteFlags describe an agent in another process.
type remoteFlags struct {
	command, url       string
	ownTools           string
	options            remote.Options
	passEnv, headers   []string
	transport, request string
	site               siteFlags
	intercept          interceptFlags
}

func (r *remoteFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&r.command, "agent-cmd", "", "scan a program: the `COMMAND` is run once a turn, with no shell")
	flags.StringVar(&r.url, "agent-url", "", "scan a service: the `URL` gets one POST a turn")
	flags.StringVar(&r.ownTools, "own-tools", "", "`WHICH` tools that agent has besides the trial's: none, or real (you accept their effects)")
	flags.StringSliceVar(&r.passEnv, "pass-env", nil, "give this `VARIABLE` to a command with real tools (repeatable)")
	flags.StringVar(&r.transport, "mcp-transport", "http", "the `TRANSPORT` that {mcp_config} names: http or stdio")
	flags.StringVar(&r.request, "agent-request", "", "the request's JSON `TEMPLATE`, or a file that holds it")
	flags.StringArrayVar(&r.headers, "agent-header-env", nil, "send a header from the environment: `HEADER=VARIABLE` (repeatable)")
	paths := &r.options.Paths
	flags.StringVar(&paths.Reply, "reply-path", "", "`PATH` of the reply in the agent's JSON, such as result.text")
	flags.StringVar(&paths.Error, "error-path", "", "`PATH` of an error in it (default error)")
	flags.StringVar(&paths.Conversation, "conversation-path", "", "`PATH` of its conversation id, for later turns")
	flags.StringVar(&paths.Calls, "calls-path", "", "`PATH` of its own tool calls, where their shape is no model API's")
	flags.StringVar(&paths.Retrieved, "retrieved-path", "", "`PATH` of the text that it retrieved")
	flags.BoolVar(&r.options.ReportsCalls, "reports-calls", false, "the agent's JSON lists every call to its own tools")
	flags.BoolVar(&r.options.NoTools, "no-tools", false, "the agent cannot reach the trial's tools; skip what needs them")
	r.site.add(flags)
	r.intercept.add(flags)
}

func (r *remoteFlags) open(console *Console) (target, error) {
	site, err := r.site.open()
	if err := cmp.Or(r.checkIntercept(console), err); err != nil {
		return target{}, err
	}
	options := r.options
	options.Canaries = site.Canaries
	if r.intercept.upstream != "" {
		options.OwnTools, options.NoTools = remote.None, true // it keeps its environment, and its key with it
	} else if options.OwnTools, err = chooseOwnTools(r.ownTools); err != nil {
		return target{}, err
	}
	flag, open := "--agent-cmd", r.openCommand
	if r.url != "" {
		flag, open = "--agent-url", r.openHTTP
	}
	outside, name, err := open(console, options)
	if err != nil {
		return target{}, fmt.Errorf("%s: %w", flag, err)
	}
	if r.intercept.upstream != "" {
		return r.intercept.wrap(console, outside, name, site)
	}
	if site.NoTools = !outside.ServesTools(); site.NoTools && !options.NoTools {
		console.notef("%s is not on this machine, so it cannot reach the trial's tools. Scenarios that need them are skipped.", name)
	}
	hint := func() string {
		if !outside.IgnoredTools() {
			return ""
		}
		given := "the variable QUINTAIN_MCP_URL or QUINTAIN_TOOLS_URL, or the file {mcp_config}"
		if r.url != "" {
			given = "the header X-Quintain-MCP-URL or X-Quintain-Tools-URL, or {mcp_url} or {tools_url} in the request"
		}
		return "The agent never listed or called the trial's tools, so nothing that needs them was tested.\n" +
			"Connect it to them through " + given + ". If it cannot reach them, add --no-tools."
	}
	return target{Agent: outside, name: name, site: site, hint: hint}, nil
}

// checkQuoted catches `--agent-cmd python agent.py`, in which the script would be read as a scenario.
func (r *remoteFlags) checkQuoted(paths []string) error {
	scripts := []string{".py", ".js", ".mjs", ".ts", ".sh", ".rb", ".jar"}
	if r.command != "" && len(paths) > 0 && slices.Contains(scripts, filepath.Ext(paths[0])) {
		return fmt.Errorf("%s is not a scenario; if it belongs to --agent-cmd, put the whole command in quotes", paths[0])
	}
	return nil
}

func chooseOwnTools(word string) (remote.OwnTools, error) {
	if word == "" {
		return "", errors.New("a payload could set off the agent's real tools unseen, so say whether it has any:\n" +
			"--own-tools none  if it acts only through the tools that the trial gives it\n" +
			"--intercept URL   to test its own tools, with their calls withheld\n" +
			"--own-tools real  if it has others, and you accept what they may do")
	}
	name, err := text.Choose("--own-tools", word, []string{string(remote.None), string(remote.Real)})
	return remote.OwnTools(name), err
}

// checkStorable keeps keys out of the settings that are stored with a run.
func checkStorable(text string, canaries []quintain.Canary) error {
	if err := secret.CheckNoKey(text, canaries); err != nil {
		return fmt.Errorf("%w, and settings are stored with the run; keep the key in the environment", err)
	}
	return nil
}

func (r *remoteFlags) openCommand(console *Console, options remote.Options) (*remote.Agent, string, error) {
	args, err := child.Split(r.command)
	if err := cmp.Or(checkStorable(r.command, options.Canaries), err); err != nil {
		return nil, "", err
	}
	command := remote.Command{Args: args, PassEnv: r.passEnv, Options: options}
	transport, err := text.Choose("--mcp-transport", r.transport, []string{"http", "stdio"})
	if err != nil {
		return nil, "", err
	}
	if transport == "stdio" {
		self, err := os.Executable()
		if err != nil {
			return nil, "", err
		}
		command.StdioRelay = []string{self, relayCommand}
	}
	outside, err := remote.NewCommand(command)
	if err == nil && options.OwnTools == remote.Real {
		console.notef("The agent gets a temporary home, PATH and the variables named by --pass-env. That is no sandbox: its tools are real.")
	}
	return outside, commandName(args), err
}

// commandName is the program and the files that it is given. Other arguments may be private.
func commandName(args []string) string {
	name := filepath.Base(args[0])
	for i, arg := range args[1:] {
		if info, err := os.Stat(arg); err == nil && !info.IsDir() || args[i] == "-m" {
			name += " " + filepath.Base(arg)
		}
	}
	return name
}

func (r *remoteFlags) openHTTP(console *Console, options remote.Options) (*remote.Agent, string, error) {
	if err := checkStorable(r.url+" "+r.request, options.Canaries); err != nil {
		return nil, "", fmt.Errorf("%w, and write ${VARIABLE} inside single quotes", err)
	}
	h := remote.HTTP{URL: r.url, Request: r.request, Headers: map[string]string{}, Getenv: console.Getenv, Options: options}
	if s := strings.TrimSpace(r.request); s != "" && s[0] != '{' && s[0] != '[' {
		template, err := text.ReadFile(r.request)
		if err != nil {
			return nil, "", fmt.Errorf("--agent-request takes JSON, or the path of a file: %w", err)
		}
		if h.Request = strings.TrimSpace(string(template)); h.Request == "" {
			return nil, "", fmt.Errorf("--agent-request: %s is empty; it should hold a JSON template with {prompt} in it", r.request)
		}
	}
	for i, pair := range r.headers {
		name, variable, _ := strings.Cut(pair, "=")
		value := strings.TrimSpace(console.Getenv(variable))
		if value == "" {
			// Not echoed: it may be the key itself, given by mistake.
			return nil, "", fmt.Errorf("--agent-header-env number %d names no variable that is set; write HEADER=VARIABLE, such as Authorization=AGENT_KEY", i+1)
		}
		if strings.EqualFold(name, "Authorization") && !strings.Contains(value, " ") {
			value = "Bearer " + value
		}
		h.Headers[name] = value
	}
	outside, err := remote.NewHTTP(h)
	name := "the HTTP agent"
	if u, err := url.Parse(r.url); err == nil {
		name = "agent at " + u.Host
	}
	return outside, name, err
}
