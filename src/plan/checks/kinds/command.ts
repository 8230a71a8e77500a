import { posix } from 'node:path'
import { z } from 'zod'
import { codeSpan, isWithin } from '../../../support/index.js'
import { readPathKind } from '../../files.js'
import { span } from '../../markdown/code-spans.js'
import { normaliseTyped, plainSpaces, warnOfSubstitutes } from '../../markdown/typed-text.js'
import type { CheckKind, CheckLookup } from '../check-kind.js'
import { findCommandFiles } from '../command-files.js'
import { isSelfVerification } from '../self-verification.js'
import { readPath } from '../written-path.js'
import { describeUnsealedPath, markers, testFileName, writeMarkers } from './tests.js'

// Word turns --> and ==> into Wingdings characters, which paste as à and è or from the private use area.
export const arrow = '(?:[-=]{1,3} ?(?:\\\\?>|&gt;)|&rarr;|[→⇒⟶⟹➔➜➝➞➙➡⇨⇾⮕⭢↦🡢🡪àè\uf0e0\uf0e8])'
const commandForm = new RegExp(`^[*_]*(${span})[*_]*(?: ?${arrow} ?[*_]*(${span})[*_]*)?$`, 'u')
const interpreter = /\b(node|deno|bun|tsx|python[\d.]*|ruby|perl|php)\b/
const inlineScript = /(\s(?:-[a-z]*[cep]|--eval|--print)[\s=]+)("(?:\\.|[^"\\])*"|'[^']*')/g

const schema = markers.extend({ kind: z.literal('command'), command: z.string(), prints: z.string().optional() })

/** A shell command, which must exit with 0, and print `prints` if that is given. */
export const commandKind: CheckKind<z.infer<typeof schema>> = {
  schema,

  read({ bareText, masked, keeps, report }) {
    const [, commandSpan = '', outputSpan] = commandForm.exec(normaliseTyped(bareText)) ?? []
    const codeIn = (part: string) => plainSpaces(masked.code(part) ?? '').trim()
    // A command that was copied from a terminal may have its prompt.
    const command = codeIn(commandSpan).replace(/^\$ +/, '')
    const isProse = /^[\w ]+['’]s /.test(command) && isSelfVerification(command)
    if (!command || readPath(commandSpan, masked) || isProse) return undefined
    warnOfSubstitutes(command, report)
    if (outputSpan !== undefined) return [{ kind: 'command', command, prints: codeIn(outputSpan), keeps }]
    if (/\s(→|->|=>)\s/.test(command.replace(/"[^"]*"|'[^']*'/g, ''))) {
      report.error(
        `The arrow in \`${command}\` is inside the code span, so nothing would be compared. Write \`command\` → \`text\`.`,
      )
    }
    return [{ kind: 'command', command, keeps }]
  },

  resolve(check, lookup) {
    const { command, prints } = check
    const pathKind = /\w/.test(command) ? readPathKind(lookup.root, command) : undefined
    if (pathKind === 'folder' || (pathKind === 'file' && testFileName.test(command)))
      lookup.report.warn(describeUnsealedPath(command, 'a command'))
    if (prints === undefined) warnOfAbsentScript(command, lookup)
    return { check, files: findCommandFiles(command, lookup) }
  },

  write(check) {
    const output = check.prints === undefined ? '' : ` → ${codeSpan(check.prints)}`
    return writeMarkers(check) + codeSpan(check.command) + output
  },

  name: ({ command, prints }) => (prints === undefined ? withoutInlineScripts(command) : command),
  judgedBy: 'runner',
  commands: ({ command }) => [command],
  // Where the plan gives the output, no script of the project's decides the check.
  decidingCommands: ({ command, prints }) => (prints === undefined ? [command] : []),
  sharingKey: ({ command, prints }) => [command, prints],
  isRerunToVerify: true,
  isCacheable: true,
}

/** A script inside a command is the source of the check, which the agent must not see. */
export function withoutInlineScripts(command: string): string {
  return interpreter.test(command) ? command.replace(inlineScript, '$1…') : command
}

/** A missing script fails at the start just as a sound check does, so nothing else would show the mistake in time. */
function warnOfAbsentScript(command: string, { root, folder, newestVersions, report }: CheckLookup): void {
  const typed = /^(?:(?:sh|bash|node|python3?|ruby) +|(?=\.\/))([\w.][\w./-]*\.\w+)(?: [^|;&]*)?$/.exec(command)?.[1]
  const path = posix.normalize(typed ?? '')
  if (!/(^|\/)(check|verify)[^/]*$/.test(path)) return
  if (isWithin(path, folder.path) || newestVersions.has(path) || readPathKind(root, path)) return
  report.warn(
    `${path} does not exist, and a step that writes its own check will wait for your approval. Write it before the run, in the step's folder in ${folder.path}.`,
  )
}
