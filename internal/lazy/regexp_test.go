package lazy

import "testing"

func TestCompilesOnceAndOnlyWhenUsed(t *testing.T) {
	Compile(`(`) // would panic
	word := Compile(`^\w+$`)
	if first := word(); first != word() || !first.MatchString("task") {
		t.Errorf("got %v, then %v", first, word())
	}
}
