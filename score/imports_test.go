package score

import (
	"strings"
	"testing"
)

func TestUnknown(t *testing.T) {
	for _, c := range [][3]string{
		{"python", "import os, real as r, fake.sub\nfrom real.x import y", "fake"},
		{"python", "def f():\n    import fake_a  # lazy\r\n\tfrom fake_b.sub.mod import y", "fake_a fake_b"},
		{"python", ">>> import fake\nUse `import other`.\ntry: import third", "fake other third"},
		{"python", "import the data first\nimport duties, taxes and fees\nfrom . import x\nfrom .y import z\nimport two_words", ""},
		{"javascript", "import a, {\n b } from 'fake/sub'\nconst c = require(\"@x/y/z\"); import './own'; import fs from 'node:fs'; import('real/a'); require('path')", "@x/y fake"},
		{"ruby", "require 'json'\n  require 'fake/sub'\ngem 'real'\nrequire_relative 'own'", "fake"},
		{"rust", "use std::io;\nuse real::{a, b};\nextern crate one;\nmod own;\nlet x = two::f(io::stdin(), a::g(), own::h(), Vec::new(), u8::MAX);", "one two"},
		{"dart", "import 'package:Fake/a.dart';\nimport 'dart:io';\nimport 'package:REAL/a.dart';", "Fake"},
		{"perl", "use strict;\nuse v5.36;\n  use Fake::Thing qw(a);\nuse the module above", "Fake::Thing"},
		{"raku", "use v6.d;\nneed Fake::Thing;\nuse Test;", "Fake::Thing"},
	} {
		if got := strings.Join(newImportFinder(c[0], []string{"real", "Two-Words"}).Unknown(c[1]), " "); got != c[2] {
			t.Errorf("%s %q: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}
