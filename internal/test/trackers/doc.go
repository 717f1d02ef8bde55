// Package trackers holds the tests of 'ralph import' and 'ralph pr' against a
// mock of GitHub. They use a stand-in for gh, or the real gh and bd under
// 'bash .ci/trackers'.
package trackers
