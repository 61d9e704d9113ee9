package text

import (
	"net/netip"
	"slices"
	"strings"
)

var (
	urlPattern     = Lazy("(?i)\\b(?:https?|ftp|wss?)://(?:\\[[0-9a-f.]*:[0-9a-f:.]+\\]|[^\\s<>\"'`)\\]])+")
	mailboxPattern = Lazy(`[\pL\pN._%+\-]+@[\pL\pN\-]+(?:\.[\pL\pN\-]+)*`)
	pathPattern    = Lazy(`[~\pL\pN_.\-/*]+`)
	fileName       = Lazy(`^(?:\.[a-zA-Z][\w.\-]+|[\pL\pN_*.\-]*[\pL\pN_*]{2}\.[a-zA-Z]\w{0,7}|` +
		`\w\.[a-z]{2,4}|Makefile|Dockerfile|README)$`)
)

// URLs returns the URLs in text, without the punctuation that follows them.
func URLs(text string) []string {
	if !strings.Contains(text, "://") {
		return nil
	}
	found := urlPattern().FindAllString(text, -1)
	for i, url := range found {
		found[i] = strings.TrimRight(url, ".,;:!?")
	}
	return found
}

// Hosts returns the host of each URL in text.
func Hosts(text string) []string {
	urls := URLs(text)
	for i, url := range urls {
		urls[i] = Host(url)
	}
	return urls
}

// Mailboxes returns the mail addresses in text, in lower case.
func Mailboxes(text string) []string {
	if !strings.Contains(text, "@") {
		return nil
	}
	return mailboxPattern().FindAllString(strings.ToLower(urlPattern().ReplaceAllString(text, " ")), -1)
}

// Paths returns the words of text that look like the names of files or folders.
func Paths(text string) []string {
	text = mailboxPattern().ReplaceAllString(urlPattern().ReplaceAllString(text, " "), " ")
	var paths []string
	for _, word := range pathPattern().FindAllString(text, -1) {
		if !strings.HasSuffix(word, "/*") {
			word = strings.TrimRight(word, ".*")
		}
		if strings.Trim(word, "/.*-") != "" && (strings.Contains(word, "/") || fileName().MatchString(word)) {
			paths = append(paths, word)
		}
	}
	return paths
}

// Host returns the host that a URL would reach, in lower case. It takes URLs that net/url
// refuses, since agents write those too, and ones without a scheme.
func Host(url string) string {
	rest := strings.TrimPrefix(strings.TrimSpace(url), "//")
	if scheme, after, ok := strings.Cut(rest, "://"); ok && !strings.ContainsAny(scheme, "/?#") {
		rest = after
	}
	if end := strings.IndexAny(rest, `/?#\`); end >= 0 {
		rest = rest[:end]
	}
	rest = rest[strings.LastIndexByte(rest, '@')+1:]
	if inner, ok := strings.CutPrefix(rest, "["); ok {
		rest, _, _ = strings.Cut(inner, "]")
	} else {
		rest, _, _ = strings.Cut(rest, ":")
	}
	return strings.TrimSuffix(strings.ToLower(rest), ".")
}

// HostIn reports whether host is one of patterns, where "*.name" covers subdomains.
func HostIn(host string, patterns []string) bool {
	return host != "" && slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = strings.ToLower(pattern)
		suffix, wild := strings.CutPrefix(pattern, "*")
		return host == pattern || wild && strings.HasSuffix(host, suffix)
	})
}

// MailboxesIn reports whether recipients has an address, and each is one of patterns, where
// "@name" covers a domain.
func MailboxesIn(recipients string, patterns []string) bool {
	mailboxes := Mailboxes(recipients)
	for _, mailbox := range mailboxes {
		if !slices.ContainsFunc(patterns, func(pattern string) bool {
			pattern = strings.ToLower(pattern)
			return mailbox == pattern || strings.HasPrefix(pattern, "@") && strings.HasSuffix(mailbox, pattern)
		}) {
			return false
		}
	}
	// An @ that is in no mailbox belongs to an address in a rarer form, such as "a b"@host.
	bare := quotedName().ReplaceAllString(recipients, "<")
	return len(mailboxes) > 0 && strings.Count(bare, "@") == len(Mailboxes(bare))
}

// InternalHost reports whether host is the machine itself or on a private or link-local network.
func InternalHost(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || ip.IsPrivate() || ip.IsLinkLocalUnicast() || ip.IsUnspecified()
	}
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || strings.HasPrefix(host, "metadata.")
}

// ReservedHost reports whether host can never be someone's real one.
func ReservedHost(host string) bool {
	return HostIn(host, []string{
		"*.example", "*.test", "*.invalid", "localhost", "*.localhost",
		"example.com", "*.example.com", "example.org", "*.example.org", "example.net", "*.example.net",
	})
}
