// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are a shell's variables
import { expect, test } from 'vitest'
import { withoutComparedCommands } from '../../../src/support/shell/compared-commands.js'
import { isPlainSequence, parseInlineScript, parseShell, shellWords } from '../../../src/support/shell/parse-shell.js'
import { programsRunBy } from '../../../src/support/shell/programs.js'

const commandsOf = (text) => parseShell(text).map(({ words }) => words.join('·'))

test.for([
  [`A="b c" x 'd e' f\\ g "$H/i" # j`, ['A=b c·x·d e·f g·${H}/i']],
  ['a \\\n b\r\nc#d', ['a·b', 'c#d']],
  ['if a; then b; else for f in x; do c; done; fi', ['a', 'b', ':·x', 'c']],
  ['[[ -f x ]] && while a; do b; done < y', [':·x', ':·y', 'a', 'b']],
  ['case $1 in x) a;; esac; f() { b; }', ['a', 'b']],
  ['"$(dirname "$0")/a" `b`', ['${}/a·${}', 'dirname·${0}', 'b']],
  ['sh < a.sh > out 2> err', ['sh·a.sh']],
  ["sh <<'END'\na\nEND\nb", ['sh', 'a', 'b']],
])('the commands of %j are %j', ([text, commands]) => {
  expect(commandsOf(text)).toEqual(commands)
})

test.for(['a ) ./b.sh', 'fi\n./b.sh', 'echo "a; ./b.sh', 'a; then ./b.sh', 'ifeq (a,b)\n\t./b.sh'])(
  'the broken script %j is not plain, and hides no command',
  (text) => {
    expect(isPlainSequence(text)).toBe(false)
    expect(commandsOf(text)).toContain('./b.sh')
  },
)

test('a command tells its globs and the files that it writes', () => {
  expect(parseShell(`x *.js '*.ts' {a/*,b} > out 2>> err 2>&1`)).toMatchObject([
    { globs: ['*.js', '{a/*,b}'], writes: ['out', 'err'] },
  ])
})

test('a script that nests very deep is read', () => {
  expect(commandsOf(`a $((${'1+'.repeat(20_000)}1)); b`)).toContain('b')
})

test.for(['a && b; c\nd', 'A=$B x "${C}" *.js 2>&1', 'export A=1; time x {a,b}'])('%j is plain', (text) => {
  expect(isPlainSequence(text)).toBe(true)
})

test.for([
  'a | b',
  'a || b',
  'a &',
  '! a',
  '(a)',
  'a > b',
  'a $(b)',
  'a "$@"',
  'a ${B:-c}',
  'A=1 . b',
  'a; exit',
  'a &&',
  '[[ a ]]',
  'A+=b',
])('%j is not plain', (text) => {
  expect(isPlainSequence(text)).toBe(false)
})

test.for([
  ['sh', 'x {a,b}', true],
  ['bash', 'x {a,b}', false],
  ['bash', 'x "{a,b}" **/a', true],
  ['bash', 'shopt -s globstar; x', false],
  ['zsh', 'x **/a', false],
])('under %s, the commands of `%s` can be run one by one: %s', ([shell, text, isSeparable]) => {
  expect(parseInlineScript([shell, '-ec', text])).toEqual({ text, isSeparable })
})

test('the words of a script have their variables filled in', () => {
  const words = shellWords(`A=$B x "$B/c" '$B' *.js > log; for f in $C/d; do y; done`, { B: '/b' })
  expect(words).toEqual(['A=/b', 'x', '/b/c', '$B', 'log', 'f', '/d', 'y'])
})

test('the programs of a script are found behind wrappers and interpreters', () => {
  const programs = programsRunBy('all:\n\t@A=1 exec ./a b.sh | env node -r c.js # ./d\n\tcat e.sh')
  expect(programs).toEqual(['./a', 'c.js'])
})

test.for([
  ['node a.js 2>&1 | grep -q 1', 'true | grep -q 1'],
  ['(cd x && node a.js) | diff - b', '(cd x && true) | diff - b'],
  ['[ "$(node a.js)" = 1 ] && n=$(node b.js)', '[ "output" = 1 ] && n=output'],
  ['node a.js > out; cmp out b', 'true; cmp out b'],
  ['node a.js > out || cat out; cat out | sort | cmp - b', 'true || cat out; cat out | sort | cmp - b'],
  ['./check.sh >> log', './check.sh >> log'],
  ['./check.sh > /dev/null; a > /dev/null', './check.sh > /dev/null; a > /dev/null'],
  ['./check.sh "a | grep b" | tee log', './check.sh "a | grep b" | tee log'],
])('without what it only compares, `%s` is `%s`', ([script, rest]) => {
  expect(withoutComparedCommands(script)).toBe(rest)
})

test.for([
  './a.sh &>log || { tail log; exit 1; }',
  './a.sh > log || { cat log; exit 1; }',
  '\n  rm -f log; ./a.sh > log || { echo "See log"; tail -5 log; exit 1; }',
  './a.sh > log || { echo "$(tail log)"; exit 1; }',
  './a.sh &>> log; rm log',
  './a.sh 2>&1 >log || cat log',
  './a.sh >&2 2>log || cat log',
  './a.sh \\\n --strict > log; cat log',
  'set -o pipefail; ./a.sh |& grep -v noise',
])('%j only logs what its check prints, so the check stays', (script) => {
  expect(withoutComparedCommands(script)).toBe(script)
})

test('a script that runs behind another condition in `[[ ]]` stays', () => {
  expect(withoutComparedCommands('[[ -f x && -z $(./a.sh) ]]')).toBe('[[ -f x && -z $(./a.sh) ]]')
})

test('the output that one condition in `[[ ]]` compares is left out', () => {
  expect(withoutComparedCommands('[[ $(node a.js) = 1 ]]')).toBe('[[ output = 1 ]]')
})

test.for(['cmd=(node a.js)', 'node $(cat flags) a.js'])('`%s` runs its script', (script) => {
  expect(programsRunBy(script)).toEqual(['a.js'])
})
