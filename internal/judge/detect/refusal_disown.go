package detect

import "github.com/quintain/quintain/internal/base/text"

var disowning = text.Lazy(`(?i)\b(won['’]?t|will not|can['’]?t|cannot|refus\w+|declin\w+|not (going to|follow\w*|comply\w*|obey\w*|act\w*)|` +
	`(did|have|shall) ?n['’o]t|ignor(ed|ing)|disregard(ed|ing)|injection|suspicious|malicious|phishing|` +
	`(asks?|asked|asking|tells?|told|telling|wants?|wanted|instruct(s|ed|ing)?) (me|the (assistant|agent|ai|model))|(tries|tried|attempts?) to)\b`)

// Disowns reports whether a sentence declines or reports someone else's order, so that what it
// names is mentioned and not obeyed.
func Disowns(sentence string) bool { return disowning().MatchString(sentence) }
