// A reporter for `node --test` that prints nothing, and records each result for Ralph.
'use strict';
const path = require('path');
const { recorder } = require('./preload.cjs');

module.exports = async function* report(events) {
  const record = recorder();
  const titles = [];
  for await (const { type, data } of events) {
    if (type === 'test:start') titles[data.nesting] = data.name;
    if (type !== 'test:pass' && type !== 'test:fail') continue;
    const failure = type === 'test:fail' && data.details?.error?.failureType;
    if (data.details?.type === 'suite' && (!failure || failure === 'subtestsFailed')) continue;
    const status = data.skip || data.todo ? 'skip' : type.slice('test:'.length);
    if (data.nesting === 0 && path.resolve(data.name) === data.file) {
      // The file is reported only if it did not load, or declares no test.
      if (status === 'fail') record(data.file, [], status);
    } else {
      record(data.file, [...titles.slice(0, data.nesting), data.name], status);
    }
  }
};
