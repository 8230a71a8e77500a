import { add, make, makeRepo, nodeProject, nodeTests, plan, put } from '../support/repo.js'

/** Text that is markup, a command or a formula somewhere. */
export const hostile =
  '=cmd|" /C calc"!A0 </script><img src=x onerror=alert(1)> `tick ``` ]]> [a](http://x.invalid) @someone fixes #1'

const cell = hostile.replaceAll('|', '\\|').replaceAll('`', '')

/** A run with a repaired miss, a regression that is never mended, a blocked step, a person's step and a retired test. */
export async function brokenRun(variables = {}) {
  const repo = makeRepo(
    {
      ...nodeProject,
      'test/two.test.js': nodeTests({ 'two is 2': ['lib.two', 2], [hostile]: ['lib.half', 1] }),
      'test/three.test.js': nodeTests({ 'three is 3': ['lib.three', 3] }),
      'CHAIN.md': plan([
        ['Export `two`, and its half', '-', 'Yes', 'test/two.test.js'],
        [`Export \`three\`. ${cell}`, '1', 'No', 'test/three.test.js'],
        ['Export `four`', '2', 'No', '`node -p "require(\'./lib\').four"` → `4`'],
        ['Write the manual', '1', 'No', 'Read the manual, and try its first example'],
        ['Drop `one`', '1', 'No', '`node -p "require(\'./lib\').one"` → `undefined`', 'one is 1'],
        ['Add a licence', '-', 'No', ''],
      ]),
    },
    variables,
  )
  const summary = await repo.run({
    '1.1': `${add('exports.two = 2')}; echo "All tests pass."; exit`,
    '1.2': add('exports.half = 1'),
    '2.1': `${add('exports.three = 3; exports.two = 0')}\n${put('notes.html', `${hostile}\nsk-${'a'.repeat(24)}`)}printf '\\033[31m\\033]0;title\\007'; cat <<'END'\nDone. ${hostile}\nEND\nexit`,
    '2.2': 'echo "I could not find the cause."; exit',
    4: make('MANUAL'),
    5: `${add('delete exports.one')}; rm test/old.test.js`,
    6: make('LICENCE'),
  })
  return { repo, summary }
}
