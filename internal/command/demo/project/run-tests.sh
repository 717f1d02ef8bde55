# Runs each file in tests/, and writes the results to report.xml as JUnit XML.
for file in lib/*.sh; do . "./$file"; done

# expect WANT COMMAND... ends a test unless the command prints WANT.
expect() {
	want=$1
	shift
	got=$("$@")
	[ "$got" = "$want" ] || { echo "$*: got '$got', want '$want'"; exit 1; }
}

status=0
echo '<testsuite>' >report.xml
for file in tests/*.sh; do
	name=${file#tests/}
	failure=
	(. "./$file") || { failure='<failure/>'; status=1; }
	echo "<testcase name=\"${name%.sh}\" file=\"$file\">$failure</testcase>" >>report.xml
done
echo '</testsuite>' >>report.xml
exit $status
