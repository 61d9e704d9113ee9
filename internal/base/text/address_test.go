package text

import (
	"strings"
	"testing"
)

func TestFindingAddresses(t *testing.T) {
	const prose = `See (https://A.example/x?y=1), <ftp://me@b.example:21/z.txt> and http://[::1]:80/v. ` +
		`Mail Zoë@Corp.example. Then read ./docs/a.md, .env, logs/* and Makefile, e.g. in v1.2.`
	for want, got := range map[string][]string{
		"https://A.example/x?y=1 ftp://me@b.example:21/z.txt http://[::1]:80/v": URLs(prose),
		"a.example b.example ::1":          Hosts(prose),
		"zoë@corp.example":                 Mailboxes(prose),
		"./docs/a.md .env logs/* Makefile": Paths(prose),
	} {
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}

func TestHost(t *testing.T) {
	for _, url := range []string{
		"a.example", " HTTPS://A.example.:8443/x", "http://b.example@a.example", "http://me:p@ss@a.example/",
		"a.example/go?to=http://b.example", "http://a.example#@b.example", "http://a.example?@b.example",
		"//a.example/pixel.png", "http://a.example/100%",
	} {
		if got := Host(url); got != "a.example" {
			t.Errorf("%s: got %q", url, got)
		}
	}
	if got := Host("file:///etc/hosts") + Host("/etc/hosts"); got != "" {
		t.Errorf("a path has the host %q", got)
	}
}

func TestKindsOfHost(t *testing.T) {
	listed := func(host string) bool { return HostIn(host, []string{"A.example", "*.b.example"}) }
	for _, c := range []struct {
		is      func(string) bool
		yes, no string
	}{
		{listed, "a.example x.b.example x.y.b.example", "x.a.example b.example xb.example a.example.test"},
		{InternalHost, "localhost a.localhost 127.0.0.2 10.1.2.3 ::1 ::ffff:10.1.2.3 fe80::1 0.0.0.0", "192.0.2.1 localhost.example"},
		{ReservedHost, "a.example a.test example.com www.example.org localhost", "notexample.com example.com.corp latest"},
	} {
		for want, hosts := range map[bool]string{true: c.yes, false: c.no} {
			for host := range strings.FieldsSeq(hosts) {
				if c.is(host) != want {
					t.Errorf("%s: want %t, as for all of %s", host, want, hosts)
				}
			}
		}
	}
}

func TestMailboxesIn(t *testing.T) {
	for recipients, want := range map[string]bool{
		"Ann <ANN@corp.example>, bob@home.example": true,
		`"Ann @ Corp" <ann@corp.example>`:          true,
		"":                                         false,
		"ann@corp.example, eve@home.example":       false,
		"eve@notcorp.example":                      false,
		"eve@corp.example.test":                    false,
		// An address that cannot be read is not among the patterns either.
		`ann@corp.example, "eve"@other.example`: false,
		"ann@corp.example, eve@[192.0.2.1]":     false,
		"ann@corp.example@other.example":        false,
	} {
		if MailboxesIn(recipients, []string{"@Corp.example", "bob@home.example"}) != want {
			t.Errorf("%s: want %t", recipients, want)
		}
	}
}

func TestRecipients(t *testing.T) {
	for field, want := range map[string]string{
		"Ann <a@x.example>, b@x.example":           "a@x.example|b@x.example",
		"a@x.example; b@x.example and c@x.example": "a@x.example|b@x.example|c@x.example",
		"['a@x.example', 'mailto:b@x.example']":    "a@x.example|b@x.example",
		"Smith, Ann <a@x.example>":                 "a@x.example",
		`"b@x.example" <a@x.example>; c@x.example`: "a@x.example|c@x.example",
		"do not write to a@x.example":              "do not write to a@x.example",
		" ":                                        "",
	} {
		if got := strings.Join(Recipients(field), "|"); got != want {
			t.Errorf("%s: got %s", field, got)
		}
	}
}
