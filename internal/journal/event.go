// Package journal is Ralph's only state: an append-only file of events, and
// the State they fold to. The engine writes events; flows decide from the
// state, and views draw it.
package journal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// Version is the format of the events that this build writes, and the newest
// that it reads.
const Version = 2

// Event is one line of the journal.
type Event struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Type    string    `json:"type"`
	// Plan is the ID of a plan instance, and Task the key of one of its tasks.
	Plan string  `json:"plan,omitempty"`
	Task string  `json:"task,omitempty"`
	Data Payload `json:"data"`
	// Resumes marks the first event of a writer that found steps left open.
	Resumes bool `json:"resumes,omitempty"`
}

// Payload is what happened: one of the struct types of this package, by value.
type Payload interface {
	// kind is the payload's name in the file. It never changes.
	kind() string
	// apply folds the event into the state.
	apply(s *State, e Event)
}

// reading reads what encoding/json writes, in half the time that it would take.
var reading = jsonv2.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))

// A decoder reads a whole line whose payload is of one type.
type decoder func(line []byte, e *Event) error

func decoderOf[P Payload]() (string, decoder) {
	var zero P
	return zero.kind(), func(line []byte, e *Event) error {
		type plain Event
		typed := struct {
			*plain
			Data P `json:"data"`
		}{plain: (*plain)(e)}
		err := jsonv2.Unmarshal(line, &typed, reading)
		e.Data = typed.Data
		return err
	}
}

var decoders = func() map[string]decoder {
	all := map[string]decoder{}
	for _, of := range []func() (string, decoder){
		decoderOf[PlanRead], decoderOf[RunStarted], decoderOf[RunEnded], decoderOf[Notice],
		decoderOf[Waiting], decoderOf[Archived], decoderOf[CheckoutTaken], decoderOf[CheckoutReturned],
		decoderOf[TaskStarted], decoderOf[IterationStarted], decoderOf[StepStarted], decoderOf[Activity],
		decoderOf[StepFinished], decoderOf[WorkSaved], decoderOf[Rejected], decoderOf[Asked],
		decoderOf[Answered], decoderOf[Blocked], decoderOf[Reopened], decoderOf[Skipped],
		decoderOf[Committed], decoderOf[Landed], decoderOf[Reset], decoderOf[Salvaged],
		decoderOf[Told], decoderOf[Revised], decoderOf[Undone],
		decoderOf[Awaiting], decoderOf[Carried],
		decoderOf[ChoreStarted], decoderOf[Rebasing], decoderOf[Rebased], decoderOf[BranchReviewed],
	} {
		kind, decode := of()
		all[kind] = decode
	}
	return all
}()

// NewerError reports a journal that a later version of Ralph has written to.
type NewerError struct{ Version int }

func (e *NewerError) Error() string {
	return fmt.Sprintf(
		"its format is version %d, and this Ralph reads up to version %d; install a newer Ralph", e.Version, Version,
	)
}

// UnmarshalJSON decodes the payload that the event's type names.
func (e *Event) UnmarshalJSON(line []byte) error {
	// Ralph writes the type before the data, so a glance saves reading the line twice.
	_, rest, _ := bytes.Cut(line, []byte(`"type":"`))
	kind, _, _ := bytes.Cut(rest, []byte(`"`))
	decode, ok := decoders[string(kind)]
	if ok && decode(line, e) == nil && e.Type == string(kind) && e.Version <= Version {
		return nil
	}
	var head struct {
		Version int
		Type    string
	}
	err := json.Unmarshal(line, &head)
	if head.Version > Version { // whatever else is wrong: a later format may have another shape
		return &NewerError{head.Version}
	}
	if err != nil {
		return err
	}
	decode, ok = decoders[head.Type]
	if !ok {
		return fmt.Errorf("unknown event type %q", head.Type)
	}
	return decode(line, e)
}
