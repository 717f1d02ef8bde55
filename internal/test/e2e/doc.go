// Package e2e tests Ralph with the real agent CLIs, against a mock model.
//
// The tests skip unless RALPH_TEST_AGENTS names a scratch install, and refuse to
// run where there is any network but loopback. This arranges both:
//
//	bash .ci/agents [all | NAME...]
//
// The tests are scripts; testdata/README.md describes them.
package e2e
