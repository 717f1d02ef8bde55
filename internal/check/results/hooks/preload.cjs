// Ralph has Node load this first in a check, to hear of each test's result. It
// acts only in Jest, Vitest and Mocha. Run as a program, it is `node --test`
// with one more reporter. No fault in here may change how the tests end.
'use strict';
const fs = require('fs');
const path = require('path');

const out = path.join(__dirname, 'out');
const unique = `${process.pid}-${Date.now()}`;
const request = () => JSON.parse(fs.readFileSync(path.join(out, 'request.json'), 'utf8'));

function quietly(action) {
  try {
    return action();
  } catch (_) {
    return undefined;
  }
}

// recorder returns a function that records one result. Without titles it is the file's own.
function recorder() {
  const root = quietly(() => fs.realpathSync(request().dir));
  const file = quietly(() => fs.openSync(path.join(out, `node-${unique}.jsonl`), 'a'));
  return (source, titles, status) => quietly(() => {
    const suite = source ? path.relative(root, source.replace(/^file:\/\//, '')).replace(/\\/g, '/') : '';
    const name = titles.filter(Boolean).join(' › ').slice(0, 1000);
    fs.writeSync(file, JSON.stringify({ suite, name, status }) + '\n');
  });
}

function markNested() {
  process.env.RALPH_RESULTS_NESTED = '1';
}

// onlyFiles returns the test files to which the run may be narrowed, as seen from here.
function onlyFiles() {
  const { dir, only } = request();
  const files = new Set((only || []).map((test) => path.resolve(fs.realpathSync(dir), test.Suite)));
  return [...files].map((file) => path.relative(process.cwd(), file).replace(/\\/g, '/'));
}

// readOnExit records the JSON report that Jest and Vitest share, and returns its path.
function readOnExit(report = path.join(out, `report-${unique}.json`)) {
  const record = recorder();
  const started = Date.now();
  const statuses = { passed: 'pass', failed: 'fail' };
  process.on('exit', () => quietly(() => {
    if (fs.statSync(report).mtimeMs < started) return;
    for (const file of JSON.parse(fs.readFileSync(report, 'utf8')).testResults) {
      const tests = file.assertionResults || [];
      for (const test of tests) {
        record(file.name, [...test.ancestorTitles, test.title], statuses[test.status] || 'skip');
      }
      if (file.status === 'failed' && !tests.some((test) => test.status === 'failed')) record(file.name, [], 'fail');
    }
  }));
  markNested();
  return report;
}

function jest(args) {
  if (args.some((arg) => /^--(help|version|listTests|showConfig|clearCache|init)\b/.test(arg))) return;
  const own = /--output-?file[= ](\S+)/i.exec(args.join(' '));
  if (own) readOnExit(path.resolve(own[1]));
  if (own || args.includes('--json')) return;
  const only = onlyFiles().map((file) => file.replace(/[^\w/-]/g, '.'));
  const narrowing = only.length ? [...only, '--passWithNoTests'] : [];
  process.argv.splice(2, 0, ...narrowing, '--json', `--outputFile=${readOnExit()}`);
}

// vitestReporters returns the reporters that a flag of ours would displace, or
// nothing if they cannot be named again on the command line.
function vitestReporters(args) {
  const named = /(?:^| )(?:--config|-c)[= ](\S+)/.exec(args.join(' '));
  const configs = named ? [named[1]] : fs.readdirSync('.').filter((name) => /^vite(st)?\.config\.\w+$/.test(name));
  const text = configs.map((name) => fs.readFileSync(name, 'utf8')).join('\n');
  if (/outputFile|--reporter[= ]json\b/.test(`${text} ${args.join(' ')}`)) return undefined;
  if (args.some((arg) => arg.startsWith('--reporter'))) return [];
  if (!/\breporters\b/.test(text)) return ['default'];
  const plain = /\breporters\s*:\s*(['"][\w-]+['"]|\[(?:\s*['"][\w-]+['"]\s*,?)+\s*\])/.exec(text);
  return plain && !/json/.test(plain[1]) ? plain[1].match(/[\w-]+/g) : undefined;
}

function vitest(args) {
  if (args.some((arg) => /^(bench|list|init|--help|--version|-h|-v)$/.test(arg))) return;
  const reporters = vitestReporters(args);
  if (!reporters) return;
  const only = onlyFiles();
  const flags = [...reporters, 'json'].map((name) => `--reporter=${name}`);
  flags.push(...(only.length ? ['--passWithNoTests'] : []), `--outputFile.json=${readOnExit()}`, ...only);
  process.argv.splice(args.includes('--') ? process.argv.indexOf('--') : process.argv.length, 0, ...flags);
}

// Mocha takes only one reporter, so its runner is listened to instead.
function mocha() {
  const emitter = require('events').prototype;
  const { emit } = emitter;
  emitter.emit = function (event, ...rest) {
    if (event === 'start' && /Runner$/.test(this.constructor.name)) {
      emitter.emit = emit;
      markNested();
      const record = recorder();
      for (const [name, status] of [['pass', 'pass'], ['fail', 'fail'], ['pending', 'skip']]) {
        this.on(name, (test) => quietly(() => record(test.file, test.titlePath(), status)));
      }
    }
    return emit.call(this, event, ...rest);
  };
}

// reporterFlags returns what adds our reporter to `node --test`. Node pairs
// reporters with destinations in order, and wants as many of each.
function reporterFlags(args) {
  const known = process.allowedNodeEnvironmentFlags.has('--test-reporter');
  const options = args.slice(0, args.indexOf('--test'));
  const forAScript = options.some((arg, i) => !arg.startsWith('-') && !/^-[^=]*$/.test(options[i - 1] || ''));
  if (!known || forAScript || !args.includes('--test') || /--test-reporter/.test(process.env.NODE_OPTIONS)) return [];
  const has = (flag) => args.some((arg) => arg === flag || arg.startsWith(`${flag}=`));
  const ours = require('url').pathToFileURL(path.join(__dirname, 'reporter.cjs'));
  const usual = process.stdout.isTTY || parseInt(process.versions.node, 10) >= 23 ? 'spec' : 'tap';
  return [
    `--test-reporter=${ours}`,
    '--test-reporter-destination=stdout',
    ...(has('--test-reporter') ? [] : [`--test-reporter=${usual}`]),
    ...(has('--test-reporter-destination') ? [] : ['--test-reporter-destination=stdout']),
  ];
}

function nodeTest(args) {
  const flags = reporterFlags(args);
  if (flags.length) markNested();
  const child = require('child_process').spawnSync(process.execPath, [...flags, ...args], { stdio: 'inherit' });
  process.exit(child.status === null ? 1 : child.status);
}

function attach() {
  // The script named node has taken itself off PATH, and what npm starts needs it again.
  const relay = path.join(__dirname, 'node');
  if (!process.env.PATH.split(path.delimiter).includes(relay) && !relay.includes(path.delimiter)) {
    process.env.PATH = relay + path.delimiter + process.env.PATH;
  }
  const program = fs.realpathSync(process.argv[1]).replace(/\\/g, '/');
  const args = process.argv.slice(2);
  if (/\/(jest(-cli)?\/bin\/jest|react-scripts\/scripts\/test)\.[cm]?js$/.test(program)) jest(args);
  if (/\/vitest\/vitest\.mjs$/.test(program)) vitest(args);
  if (/\/mocha\/(bin\/_?mocha|lib\/cli\/cli)(\.[cm]?js)?$/.test(program)) mocha();
}

module.exports = { recorder };

const { RALPH_RESULTS_NESTED, PYTEST_CURRENT_TEST } = process.env;
if (quietly(() => fs.realpathSync(process.argv[1])) === __filename) {
  nodeTest(process.argv.slice(2));
} else if (!RALPH_RESULTS_NESTED && !PYTEST_CURRENT_TEST) {
  quietly(attach);
}
