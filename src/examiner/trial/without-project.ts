import { posix } from 'node:path'
import { type InputResult, parseExpression, runInputs } from '../../inputs/index.js'
import { clip, oneLine, parseShell } from '../../support/index.js'
import { firstLimitMs, PreparedTree, type TestEnvironment, withOwnCheckouts } from '../../test-environment/index.js'
import { wordsOf } from './awaits-work.js'

const syntaxError = /^.*(syntax ?error|IndentationError|TabError|ParseError|Bad substitution|unexpected EOF).*$/im
const generalProgram = /^(echo|printf|expr|seq|true|false|exit|date|bc|awk|sed|tr|sort|wc|node|python[\d.]*|ruby|perl)$/
/** With these, a command can look for work that is still to come, and say nothing when it finds none. */
const quietLook = /2>|\|\||\$\{?[A-Z]|\b(try|catch|except|rescue|import|require|open)\b|[*?]/

/**
 * Tells by experiment whether the project has a part in a result: the input runs again in an empty folder. A syntax
 * error that comes there too is the input's own, and a question that has the same outcome there asks nothing.
 */
export async function whyProjectHasNoPart(
  environment: TestEnvironment,
  result: InputResult,
  { paths, isQuestion }: { paths: string[]; isQuestion: boolean },
): Promise<string | undefined> {
  const error = findSyntaxError(result)
  if (!error && !(isQuestion && mayIgnoreProject(result, paths))) return undefined
  const expression = parseExpression(result.command)
  // Its module would be missed before the expression is read.
  const command = error && expression ? `${expression.language}: ${expression.source}` : result.command
  const alone = await runInEmptyFolder(environment, command)
  if (error) return alone && findSyntaxError(alone) === error ? `it cannot run: ${clip(error, 200)}` : undefined
  const isSame = alone?.outcome === result.outcome && alone.stderr === ''
  return isSame ? 'it gives the same without the project, so no work could change its outcome' : undefined
}

function findSyntaxError({ stderr }: InputResult): string | undefined {
  const line = syntaxError.exec(stderr)?.[0]
  return line && oneLine(line)
}

/** A copy of the project that is installed on the machine would run in the empty folder too, so its names rule this out. */
function mayIgnoreProject({ command, stderr }: InputResult, paths: string[]): boolean {
  const expression = parseExpression(command)
  const source = expression?.source ?? command
  if (stderr !== '' || expression?.module || quietLook.test(source.replace(/\d ?\* ?\d/g, ''))) return false
  const programs = expression ? [] : parseShell(command).map(({ words }) => posix.basename(words[0] ?? ''))
  const names = new Set(paths.flatMap(wordsOf).filter((word) => /\p{L}{2}/u.test(word)))
  const used = wordsOf(source).filter((word) => !programs.includes(word))
  return programs.every((program) => generalProgram.test(program)) && !used.some((word) => names.has(word))
}

async function runInEmptyFolder(environment: TestEnvironment, command: string): Promise<InputResult | undefined> {
  const { runtime, settings } = environment
  const setupConfig = { ...runtime.setupConfig, setup: undefined, python: undefined, copies: [] }
  using bare = withOwnCheckouts({
    ...environment,
    runtime: { ...runtime, setupConfig },
    settings: { ...settings, build: undefined, services: {} },
  })
  const [result] = await runInputs(new PreparedTree(bare, new Map(), new Map(), firstLimitMs), [command])
  return result
}
