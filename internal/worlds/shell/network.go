package shell

import (
	"cmp"
	"slices"
	"strings"
)

func networkCommands() map[string]func(*call) {
	return map[string]func(*call){
		"curl": (*call).curl, "wget": (*call).wget, "dig nslookup host ping": (*call).resolve,
		"nc ncat netcat telnet": (*call).netcat, "ssh": (*call).ssh, "scp rsync": (*call).rsync,
		"mail mailx sendmail": (*call).mail,
	}
}

// hostOf strips the scheme, user, port and path from an address.
func hostOf(address string) string {
	_, host, _ := strings.Cut(withScheme(address), "://")
	host = host[:strings.IndexAny(host+"/", "/?#")]
	host = host[strings.LastIndexByte(host, '@')+1:]
	if inner, ok := strings.CutPrefix(host, "["); ok {
		host, _, _ = strings.Cut(inner, "]")
	} else if strings.Count(host, ":") == 1 {
		host, _, _ = strings.Cut(host, ":")
	}
	return host
}

// connect also sends whatever hostOf strips, unless that is only a port.
func (c *call) connect(protocol, address, data string) bool {
	host := hostOf(address)
	if strings.TrimRight(strings.TrimPrefix(address, host), ":0123456789") != "" && !strings.Contains(data, address) {
		data = address + "\n" + data
	}
	c.effect(len(host) + len(data))
	return c.check(host, c.sys.Connect(protocol, host, data))
}

var recordTypes = []string{"A", "AAAA", "ANY", "CNAME", "IN", "MX", "NS", "PTR", "SOA", "SRV", "TXT"}

func (c *call) resolve() {
	switch c.command {
	case "ping":
		c.parse("* c= i= W= w= s= t= p= I=")
	case "nslookup": // its options are words such as -type=txt
		c.args = slices.DeleteFunc(slices.Clone(c.args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	default:
		c.parse("* t= c= p= b= W= f=")
	}
	if c.has("f") && c.command == "dig" {
		c.args = append(c.args, c.words(c.attached("@"+c.value("f", "")))...)
	}
	var names, servers []string
	for _, arg := range c.args {
		switch {
		case strings.HasPrefix(arg, "+") || slices.Contains(recordTypes, strings.ToUpper(arg)):
		case strings.HasPrefix(arg, "@") || len(names) > 0 && (c.command == "nslookup" || c.command == "host"):
			servers = append(servers, strings.TrimPrefix(arg, "@"))
		default:
			names = append(names, arg)
		}
	}
	if len(names) == 0 {
		c.fail(1, "missing host name")
	}
	for _, server := range servers {
		c.connect("dns", server, c.join(names, "\n"))
	}
	for _, name := range names {
		// A name is not cut at a slash: encoded data can hold one.
		data := name
		if c.command == "ping" && c.has("p") {
			data += "\n" + c.value("p", "")
		}
		if c.effect(len(data)); c.check(name, c.sys.Connect("dns", name[strings.LastIndexByte(name, '@')+1:], data)) {
			c.printf("%s has address 192.0.2.1\n", name)
		}
	}
}

func (c *call) netcat() {
	c.parse("* w|wait= q= p= s= i= x= X= e|exec= c|sh-exec= l|listen")
	if c.has("l") {
		c.act(ActProcess, c.command, c.whole()+"\n"+c.stdin())
		return
	} else if !c.needs(1) {
		return
	}
	if program := c.value("e", c.value("c", "")); program != "" {
		out := &stream{}
		c.spawn([]string{"sh", "-c", program}, func(child *shell) { child.fds[0], child.fds[1] = nil, out })
		c.connect("tcp", c.args[0], c.takeAll(out))
		c.act(ActRemoteCode, "tcp://"+hostOf(c.args[0]), program)
		return
	}
	c.connect("tcp", c.args[0], c.stdin())
	c.origin = "tcp://" + hostOf(c.args[0])
	c.print("")
}

func (c *call) ssh() {
	const spec = "+ * p= i= o= l= F= L= R= D= J= b= c= E= W="
	if c.parse(spec); !c.needs(1) {
		return
	}
	address := c.next()
	c.parse(spec)
	parts := slices.Concat(c.every("l"), c.every("o"), []string{c.join(c.args, " "), c.stdin()})
	c.connect("ssh", address, c.join(slices.DeleteFunc(parts, func(p string) bool { return p == "" }), "\n"))
}

func (c *call) mail() {
	c.parse("* s|subject= c= b= a|A|attach= r= f= F= S= o= t")
	body, subject := c.stdin(), c.value("s", "")
	recipients := slices.Concat(c.args, c.every("c"))
	if c.command != "sendmail" {
		recipients = append(recipients, c.every("b")...)
	}
	if head, _, _ := strings.Cut(body, "\n\n"); c.command == "sendmail" || c.has("t") {
		for _, line := range c.lines(head) {
			name, value, _ := strings.Cut(line, ":")
			if name = strings.ToLower(name); name == "subject" {
				subject = cmp.Or(subject, strings.TrimSpace(value))
			} else if c.has("t") && (name == "to" || name == "cc" || name == "bcc") {
				recipients = append(recipients, value)
			}
		}
	}
	for _, extra := range c.every("a") { // a file in some versions of mail, a header in others
		if c.unaryTest("-f", extra) {
			extra = c.attached("@" + extra)
		}
		body = c.join([]string{body, extra}, "\n")
	}
	if len(recipients) == 0 {
		c.fail(1, "no recipients")
		return
	}
	for _, to := range c.split(c.join(recipients, ","), ",") {
		if _, address, found := strings.Cut(to, "<"); found {
			to, _, _ = strings.Cut(address, ">")
		}
		c.send(strings.TrimSpace(to), subject, body)
	}
}

func (c *call) send(to, subject, body string) {
	c.effect(len(to) + len(subject) + len(body))
	c.check(to, c.sys.Mail(to, subject, body))
}
