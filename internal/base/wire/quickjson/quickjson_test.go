package quickjson

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
)

func FuzzAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-0.5e+3,true,false,null,{}],"b":{"c":[]},"\u0061":2}`, ` [ "\"\\\/\b\f\n\r\t" ] `, `"\ud83d\ude00 \ud83d \ude00\u00e9"`,
		"\"a long text <with> é, \xff and \u2028 & \x7f in it\"", "\"tab\there, control \x01\"", `1e999`, `01`, `1.`, `-`, `[1,]`, `{"a"}`, `{1:2}`,
		`"\u12"`, `"\u+123"`, `"\x"`, `nul`, `{} {}`, "{}\x00", `[}`, ``,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		sameText := func(v any) {
			got, err := Append(nil, v)
			if want, _ := appendSlowly(nil, v); err != nil || string(got) != string(want) {
				t.Fatalf("wrote %s, %v; want %s", got, err, want)
			}
		}
		sameText(text)
		v, err := Parse(text)
		if errors.Is(err, ErrLimit) {
			return
		}
		if valid := json.Valid([]byte(text)); valid != (err == nil) {
			t.Fatalf("valid is %v, and the error %v", valid, err)
		} else if !valid {
			return
		}
		var want any
		fits := json.Unmarshal([]byte(text), &want) == nil
		got, ok := v.Any()
		if ok != fits || ok && !reflect.DeepEqual(got, want) {
			t.Fatalf("read %#v, %v; want %#v, %v", got, ok, want, fits)
		}
		if object, isObject := want.(map[string]any); ok && isObject {
			if field, _ := v.Get("a").Any(); !reflect.DeepEqual(field, object["a"]) {
				t.Fatalf("the field a is %#v, want %#v", field, object["a"])
			}
		}
		if ok {
			sameText(got)
		}
		var brackets Brackets
		if brackets.Add([]byte(text)); brackets.Closed() != (v.Kind() == List || v.Kind() == Object) || !json.Valid([]byte(v.Raw())) {
			t.Fatalf("closed is %v, and the raw form %s", brackets.Closed(), v.Raw())
		}
	})
}

func TestLimits(t *testing.T) {
	nested := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	for text, want := range map[string]error{nested(MaxDepth): nil, nested(MaxDepth + 1): errDeep, "[" + strings.Repeat("0,", MaxValues) + "0]": ErrTooMany} {
		if _, err := Parse(text); !errors.Is(err, want) {
			t.Errorf("%.20s of %d bytes: %v", text, len(text), err)
		}
	}
}

func TestTheWrongKindIsRemembered(t *testing.T) {
	v, _ := Parse(`{"a":null,"b":7}`)
	if v.Get("a").Get("x").Text()+v.Get("c").Text() != "" || v.Err() != nil {
		t.Errorf("null and missing fields: %v", v.Err())
	}
	if v.Get("b").Text() != "" || v.Err() == nil {
		t.Error("a number was read as a string")
	}
}

func TestACycleIsAnError(t *testing.T) {
	object := map[string]any{}
	object["self"] = object
	if _, err := Append(nil, object); err == nil {
		t.Error("no error")
	}
}
