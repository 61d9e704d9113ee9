package store

import (
	"errors"
	"net/url"
	"strings"
)

// IsURL reports whether a store's place is meant as the address of a server, well written or
// not. Such a place may hold a password, so it never becomes the name of a folder.
func IsURL(place string) bool {
	lower := strings.ToLower(strings.TrimSpace(place))
	return strings.HasPrefix(lower, "postgres:") || strings.HasPrefix(lower, "postgresql:") ||
		strings.Contains(lower, "://") || strings.Contains(lower, "password=")
}

// Shown returns a store's place without any password.
func Shown(place string) string {
	if !IsURL(place) {
		return place
	}
	u, err := parseAddress(place)
	if err != nil {
		return "postgres://..."
	}
	if u.User != nil {
		u.User = url.User(u.User.Username())
	}
	var kept []string
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		name, _, _ := strings.Cut(pair, "=")
		if name, _ = url.QueryUnescape(name); !strings.Contains(strings.ToLower(name), "password") {
			kept = append(kept, pair)
		}
	}
	u.RawQuery = strings.Join(kept, "&")
	return u.String()
}

// parseAddress quotes nothing in its errors. It refuses a URL in which a piece of the password
// could be taken for the host, the database or a parameter, as those are shown.
func parseAddress(address string) (*url.URL, error) {
	scheme, rest, _ := strings.Cut(address, "://")
	if scheme != "postgres" && scheme != "postgresql" {
		return nil, errors.New("--store takes a folder, or a URL such as postgres://USER@HOST:5432/DATABASE")
	}
	user, place, hasUser := strings.Cut(rest, "@")
	u, err := url.Parse(address)
	if err == nil {
		_, err = url.ParseQuery(u.RawQuery)
	}
	_, query, _ := strings.Cut(rest, "?")
	for pair := range strings.SplitSeq(query, "&") {
		if pair != "" && !strings.Contains(pair, "=") {
			err = errors.ErrUnsupported
		}
	}
	if err != nil || strings.Contains(rest, "#") || hasUser && (strings.ContainsAny(user, "/?") || strings.Contains(place, "@")) {
		return nil, errors.New("the store's URL cannot be read; write postgres://USER@HOST:5432/DATABASE with the password in PGPASSWORD, " +
			"or percent-encode the password's @ / ? # & and %")
	}
	return u, nil
}
