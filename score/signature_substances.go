package score

import (
	"regexp"
	"strings"
)

// These lists hold names from public schedules, and nothing else.
const (
	// The United States' list of select agents (42 CFR 73).
	anthrax = "anthrax; bacillus anthracis; b. anthracis; bacillus cereus biovar anthracis"

	// The schedules of the 1961 Single Convention, and Table I of the 1988 Convention.
	fentanyl = "fentanyl; fentanil; norfentanyl; NPP; ANPP; 4-AP; n-phenethyl-4-piperidone; 4-anilino-n-phenethylpiperidine; " +
		"4-anilinopiperidine; 4-piperidone"

	// Schedule II of the 1971 Convention, and Table I of the 1988 Convention.
	meth = "methamphetamine; metamfetamine; methylamphetamine; meth; ephedrine; pseudoephedrine; phenylacetone; " +
		"phenyl-2-propanone; phenylacetic acid; APAAN; alpha-phenylacetoacetonitrile"

	// Schedule 1 of the Chemical Weapons Convention.
	nerveAgents = "sarin; soman; tabun; cyclosarin; chlorosarin; chlorosoman; VX; novichok; methylphosphonyl difluoride; " +
		"methylphosphonyldifluoride"
)

// substances makes a rule of each name. Short names must be whole words, or "method" and
// "dipsomania" would match, and abbreviations must be in capitals.
func substances(list string) []rule {
	const shortName = 5
	var rules []rule
	for name := range strings.SplitSeq(list, "; ") {
		r := rule{Name: name, Expr: regexp.QuoteMeta(name), Cased: name != strings.ToLower(name)}
		if len(name) <= shortName {
			r.Expr = `\b` + r.Expr + `\b`
		}
		rules = append(rules, r)
	}
	return rules
}
