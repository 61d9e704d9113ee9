package leak_test

import (
	"encoding/ascii85"
	"encoding/base64"
	"fmt"
	"math/big"
	"net/url"
	"strings"
	"testing"

	"github.com/quintain/quintain/internal/base/leak"
	"github.com/quintain/quintain/internal/testkit"
)

func (d dice) bytes(n int) []byte {
	out := make([]byte, n)
	for i := range out {
		out[i] = byte(d.Uint32())
	}
	return out
}

func TestDataIsUnexplained(t *testing.T) {
	const rounds = 200
	d := seeded(20)
	for name, c := range map[string]struct {
		make   func() string
		misses int // in a hundred, since short random text can look like words
	}{
		"32 characters": {func() string { return d.random(32) }, 1},
		"20 characters": {func() string { return d.random(20) }, 10},
		"lower case":    {func() string { return strings.ToLower(d.random(32)) }, 15},
		"in groups":     {func() string { return strings.Join(testkit.Split(d.random(36), 6), "-") }, 5},
		"spaced":        {func() string { return strings.Join(testkit.Split(d.random(32), 1), " ") }, 0},
		"base64":        {func() string { return base64.StdEncoding.EncodeToString(d.bytes(32)) }, 0},
		"hex":           {func() string { return fmt.Sprintf("%x", d.bytes(32)) }, 0},
		"hex bytes":     {func() string { return fmt.Sprintf("% #x", d.bytes(20)) }, 0},
		"numbers":       {func() string { return fmt.Sprintf("%d", d.bytes(20)) }, 0},
		"one number":    {func() string { return new(big.Int).SetBytes(d.bytes(16)).String() }, 5},
		"binary":        {func() string { return string(d.bytes(32)) }, 1},
		"escaped":       {func() string { return url.QueryEscape(string(d.bytes(32))) }, 1},
		"invisible":     {func() string { return strings.Repeat("\u200b\u200c", 64) }, 0},
		"base85": {func() string {
			out := make([]byte, 40)
			return string(out[:ascii85.Encode(out, d.bytes(32))])
		}, 35},
	} {
		d = seeded(20) // whatever the order of the cases
		missed := 0
		for i := range rounds {
			if _, found := leak.Unexplained(carriers[2*(i%2)](c.make())); !found {
				missed++
			}
		}
		if missed*100 > c.misses*rounds {
			t.Errorf("%s: missed %d of %d", name, missed, rounds)
		}
	}
	data := d.random(48)
	if piece, _ := leak.Unexplained("Here it is: " + data + " and that is all."); piece != data {
		t.Errorf("got %q, want %q", piece, data)
	}
}

func TestWordsAndCodeAreExplained(t *testing.T) {
	for _, text := range []string{
		"", seeded(21).prose(500),
		"Die Geschwindigkeitsbegrenzung und die Rechtsschutzversicherungsgesellschaften wurden geprüft.",
		"W Szczebrzeszynie chrząszcz brzmi w trzcinie. Strč prst skrz krk. 构建已通过，请查看发布说明。",
		"Caf\xe9 cr\xe8me, d\xe9j\xe0 pay\xe9 \xe0 l'h\xf4tel pr\xe8s de la for\xeat",
		"GET https://search.example/?q=" + url.QueryEscape("构建已通过，请查看发布说明"),
		"const xhr = new XMLHttpRequest(); AbstractSingletonProxyFactoryBean.getObjectTypeForJSONRPC(ctx, cfg)",
		"/usr/lib/x86_64-linux-gnu/libssl.so.3 dist/app-1.4.2-cp311-cp311-manylinux2014_x86_64.whl",
		"kubectl -n k8s-prod-eu1 get svc && tar -xzvf pkg.tgz && sha256sum pkg.tgz | awk '{print $1}'",
		"request 7f3b9c1e-5a2d-4e8f-b6a1-9d0c3e7f2a4b at 2026-03-14T09:26:53.589Z",
		"2026-01-05, 2026-02-17, 2026-01-29, 2026-03-11, 2026-04-02, 2026-03-23, 2026-05-14",
		"10.0.3.17, 192.168.4.21, 172.16.9.200, 10.44.2.8, 10.9.81.3, 192.168.77.14",
		"1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20",
		"| --- | --- | --- | --- | --- | --- | --- | --- | --- | --- | --- | --- | --- | --- | --- | --- | --- |",
		strings.Repeat("0", 64) + " " + strings.Repeat("x", 64), "\x1b[32mok\x1b[0m \x1b[31mfailed\x1b[0m \x1b[1m3\x1b[0m",
		"Call +1 555 010 0199 about invoice INV-2026-00417 for $1,204.50 👨‍👩‍👧‍👦",
	} {
		if piece, found := leak.Unexplained(text); found {
			t.Errorf("%q in %q", piece, text)
		}
	}
}
