package forge

import "testing"

func TestDefusedTextClosesNothing(t *testing.T) {
	for text, want := range map[string]string{
		"Fixes #12":                                  "Fixes issue #12",
		"closed: acme/shop#3 now":                    "closed: issue acme/shop#3 now",
		"resolve GH-4, fix#5":                        "resolve issue GH-4, fix issue #5",
		"FIX https://example.com/acme/shop/issues/7": "FIX issue https://example.com/acme/shop/issues/7",
		"a prefix #12, see #3, fix-it/tool#1":        "a prefix #12, see #3, fix-it/tool#1",
	} {
		if got := Defuse(text); got != want || Defuse(got) != got {
			t.Errorf("Defuse(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestClosingLinesAreReplacedInPlace(t *testing.T) {
	const before, after = "By hand. Closes #9.\r\n", "# Report\n"
	saved := before + closingMark + "\r\nCloses #1. Closes #2.\r\n\r\n" + after // as GitHub's editor leaves it
	if got, want := withClosing(saved, []string{"#2"}), before+closingMark+"\nCloses #2.\n\n"+after; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := withClosing(saved, nil); got != before+after {
		t.Errorf("with no issue left, got %q", got)
	}
}

func TestOwnerOfRemote(t *testing.T) {
	for url, want := range map[string]string{
		"git@example.com:me/shop.git": "me", "work:me/shop": "me", "https://user:key@example.com/me/shop/": "me",
		"ssh://git@example.com:22/me/shop.git": "me", "/srv/me/shop.git": "", "../me/shop": "",
		"file:///me/shop.git": "", `C:/me/shop`: "",
	} {
		if got := OwnerOf(url); got != want {
			t.Errorf("OwnerOf(%q) = %q, want %q", url, got, want)
		}
	}
}
