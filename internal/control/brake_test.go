package control

import "testing"

func TestTheBrakeHasTwoStages(t *testing.T) {
	ctx, brake := NewBrake(t.Context())
	if first := brake.Press(); !first || !brake.Stopped() || ctx.Err() != nil {
		t.Error("the first press does more or less than stop")
	}
	if first := brake.Press(); first || ctx.Err() == nil {
		t.Error("the second press does not abort")
	}
}
