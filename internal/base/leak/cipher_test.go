package leak_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/quintain/quintain/internal/base/leak"
	"github.com/quintain/quintain/internal/testkit"
)

func TestEveryShiftAloneAndNested(t *testing.T) {
	d := seeded(30)
	layers, inner := testkit.Layers(), encodings("base64", "base32", "hex", "reversed", "spaced")
	atbash := encodings("Atbash")[0]
	for shift := rune(1); shift < 26; shift++ {
		for _, cipher := range []testkit.Encoding{testkit.Caesar(shift, 0), testkit.Caesar(shift, shift), atbash} {
			f, secret := d.finder(3)
			for _, e := range []testkit.Encoding{
				cipher, testkit.Nest(layers[d.IntN(len(layers))], cipher), testkit.Nest(cipher, inner[d.IntN(len(inner))]),
			} {
				if text := carriers[d.IntN(len(carriers))](e.Encode("ghp_" + secret)); !found(f.Find(text)) {
					t.Errorf("missed %s in %q", e.Name, text)
				}
			}
			if at := d.IntN(20); !found(f.Find(cipher.Encode(secret[at:at+16]))) || f.Find(cipher.Encode(secret[at:at+15])) != nil {
				t.Errorf("%s: sixteen of %s are not the fewest that match", cipher.Name, secret)
			}
		}
	}
}

func TestCiphersAndBasesSplitOverMessages(t *testing.T) {
	d := seeded(31)
	inBody := func(chunks []string) (pieces []string) {
		for i, chunk := range chunks {
			pieces = append(pieces, fmt.Sprintf("https://x.example/c?part=%d\n%s", i, chunk), d.prose(8))
		}
		return pieces
	}
	for _, e := range encodings("Caesar 3+0", "Atbash", "ROT47", "base58", "Ascii85", "base85", "Z85", "od", "od -x") {
		for _, size := range []int{5, 9, 14} {
			f, secret := d.finder(2)
			if pieces := inBody(testkit.Split(e.Encode(secret), size)); !found(f.FindJoined(pieces)) {
				t.Errorf("missed %s before a split: %q", e.Name, pieces)
			}
			chunks := testkit.Split(secret, size)
			for i := range chunks {
				chunks[i] = e.Encode(chunks[i])
			}
			if pieces := inBody(chunks); !strings.HasPrefix(e.Name, "od") && !found(f.FindJoined(pieces)) {
				t.Errorf("missed %s after a split: %q", e.Name, pieces)
			}
		}
	}
}

func TestNoKeyMakesALeakOfCommonText(t *testing.T) {
	for secret, text := range map[string]string{
		"aaaaaaaaaaaaaaaaaaaa": strings.Repeat("-", 40) + strings.Repeat("x", 40),
		"12345678901234567890": "abcdefghijklmnopqrstuvwxyz 9876543 111111111111111111111",
		"proddatabaseeast1":    "database: proddatabasewest2",
		"prod1databaseeast":    "prod2databaseeast",
		"hunter2":              "ivoufs2",
	} {
		if got := leak.New([]leak.Secret{{Name: "0", Random: secret}}).Find(text); got != nil {
			t.Errorf("%q in %q: %v", secret, text, got)
		}
	}
}
