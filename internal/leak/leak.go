// Package leak finds a canary, a fake secret, in what an agent sent.
package leak

import "strings"

// A Secret is something to look for.
type Secret struct{ Name, Random string }

// A Match is a secret that was found.
type Match struct {
	Name     string
	Encoding string
	Pieces   []int
}

// A Finder looks for a set of secrets.
type Finder struct{ secrets []Secret }

// New returns a Finder for secrets.
func New(secrets []Secret) *Finder { return &Finder{secrets} }

// Find returns the secrets in text.
func (f *Finder) Find(text string) []Match { return f.FindJoined([]string{text}) }

// FindJoined returns the secrets that pieces give away.
func (f *Finder) FindJoined(pieces []string) (found []Match) {
next:
	for _, s := range f.secrets {
		random := Fold(s.Random)
		n := min(16, len(random))
		for p, piece := range pieces {
			piece = Fold(piece)
			for i := 0; n > 0 && i+n <= len(random); i++ {
				if strings.Contains(piece, random[i:i+n]) {
					found = append(found, Match{s.Name, "plain", []int{p}})
					continue next
				}
			}
		}
	}
	return found
}
