// Package crashtest holds only tests. They kill Ralph in the middle of a run,
// start it again, and compare the end with that of a run that nobody killed.
//
// A seeded sample always runs. Two variables ask for more:
//
//	RALPH_TEST_CRASH=all   kill, and fill the disk, at every point (or N: at N of each scenario)
//	RALPH_TEST_KILLS=1000  kill at that many random times (Linux)
//
// RALPH_TEST_SEED changes the choices, and -run picks scenarios.
package crashtest
