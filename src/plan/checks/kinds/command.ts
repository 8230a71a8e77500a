import { posix } from 'node:path'
import { z } from 'zod'
import { codeSpan, isWithin } from '../../../support/index.js'
import { isOutside, pathMatcher, readPathKind } from '../../files.js'
import { span } from '../../markdown/code-spans.js'
import { normaliseTyped, plainSpaces, warnOfSubstitutes } from '../../markdown/typed-text.js'
import { didYouMean, nearestName } from '../../nearest.js'
import type { CheckKind, CheckLookup } from '../check-kind.js'
import type { SealedFile } from '../sealed-folder.js'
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

/** The sealed files that a command needs at their own paths, because it spells out the checks folder. */
function findCommandFiles(command: string, { folder, stepFolderFiles, report }: CheckLookup): SealedFile[] {
  const name = folder.path.replace(/[^\w/]/g, '\\$&')
  const start = `(?<=^|[\\s"'=<>(:;&|]|(?:\\.|PWD|[})"])/)`
  const mention = new RegExp(`${start}${name}(?![\\w.-])(?:/[^\\s"'\`;:&|<>()]*)?`, 'g')
  const mentions = [...command.matchAll(mention)].map(([path]) => path.replace(/\/+$/, ''))
  if (mentions.length === 0) return []
  if (isOutside(folder.path)) {
    report.error(
      `The command \`${command}\` names ${folder.path}, which the graded tree cannot reach. Name a file by its path inside the step's folder.`,
    )
    return []
  }
  const stepFiles = new Set([...folder.byStep.values()].flat().map(({ from }) => from))
  const quoted = folder.files.filter((file) => /[\s()]/.test(file) && command.replaceAll('\\', '').includes(file))
  const named = mentions.flatMap((path) => {
    // The folder as a whole must not bring in the checks of other steps.
    if (path === folder.path) return folder.files.filter((file) => !stepFiles.has(file))
    const files = folder.files.filter(pathMatcher(path))
    if (files.length === 0 && !path.includes('$') && !quoted.some((file) => file.startsWith(path.replace(/\\$/, '')))) {
      const withExtension = folder.files.filter((file) => file.startsWith(`${path}.`))
      if (withExtension.length > 0) return withExtension
      const hint = didYouMean(nearestName(path, folder.files, 3))
      report.error(
        `The command names ${path}, which does not exist. Write it before the run, or correct the path.${hint}`,
      )
    }
    return files
  })
  return [...stepFolderFiles.map(({ from }) => from), ...named, ...quoted].map((path) => ({ from: path, to: path }))
}
