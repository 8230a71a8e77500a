import { readFileSync } from 'node:fs'
import { posix, resolve } from 'node:path'
import { z } from 'zod'
import { decodeText, hashOf, listFolder, readJson, typedCommand } from '../../../support/index.js'
import { normaliseTyped } from '../../markdown/typed-text.js'
import { didYouMean, nearestName } from '../../nearest.js'
import type { CheckKind, CheckLookup } from '../check-kind.js'
import { baselinesFolder } from '../sealed-folder.js'

const words = z.array(z.string())

const schema = z.object({
  kind: z.literal('baseline'),
  name: z.string(),
  /** Its sealed file, a hash of that, and the commands that it runs. Absent until it has been recorded. */
  recording: z.object({ file: z.string(), hash: z.string(), commands: words }).optional(),
})
type BaselineCheck = z.infer<typeof schema>

// Only what a plan needs to know of a baseline's file. Its runner reads the rest.
const fileHead = z.object({
  format: z.literal(1),
  command: words,
  against: z.object({ command: words.optional(), commit: z.string().optional() }).optional(),
})

export const baselineFile = (checksFolder: string, name: string) =>
  posix.join(baselinesFolder(checksFolder), `${name}.json`)

/** Behaviour that `tieoff record` has recorded, and that must stay as it was. */
export const baselineKind: CheckKind<BaselineCheck> = {
  schema,
  label: 'baseline',
  advice: 'To use a baseline, give its name alone.',

  read({ bareText, masked }) {
    const name = masked.code(bareText)?.trim() ?? /^"?([^\s"\ufdd0]+)"?$/.exec(normaliseTyped(bareText))?.[1]
    return name ? [{ kind: 'baseline', name }] : undefined
  },

  resolve: (check, lookup) => ({ check: withRecording(check, lookup) }),
  write: ({ name }) => `baseline: ${name}`,

  reportUnmetNeeds(uses, _settings, problems) {
    for (const { check, line } of uses)
      if (!check.recording) problems.at(line).error(`The plan cannot run without its baseline ${check.name}.`)
  },

  judgedBy: 'runner',
  commands: ({ recording }) => recording?.commands ?? [],
  hasNamedCases: true,
  isRecorded: true,
  isRerunToVerify: false,
  isCacheable: true,

  findExportProblem({ name, recording }, root) {
    const commit = readJson(resolve(root, recording?.file ?? ''), fileHead)?.against?.commit
    return commit && `its baseline ${name} compares with commit ${commit}, and a task has no history.`
  },
}

/** Binds a check to its recording, so that recording again makes it another check. */
function withRecording(check: BaselineCheck, { root, folder, report }: CheckLookup): BaselineCheck {
  const { name } = check
  const file = baselineFile(folder.path, name)
  const entries = listFolder(resolve(root, baselinesFolder(folder.path)))
  const known = entries.flatMap((entry) => /^(.+)\.json$/.exec(entry)?.[1] ?? [])
  if (!known.includes(name)) {
    const hint = didYouMean(nearestName(name, known, 3))
    // Not an error, since a plan is often written first. Only running it is refused.
    report.warn(`There is no baseline ${name} at ${file}. Record it with \`tieoff record ${name} -- COMMAND\`.${hint}`)
    return check
  }
  try {
    const data: unknown = JSON.parse(decodeText(readFileSync(resolve(root, file))))
    const { command, against } = fileHead.parse(data)
    const commands = [command, against?.command ?? []].map(commandText).filter(Boolean)
    return { ...check, recording: { file, hash: hashOf(data), commands } }
  } catch {
    report.error(`${file} is damaged, or comes from a newer tieoff. Restore it, or record it again with --force.`)
    return check
  }
}

/** A program and its arguments, as they would be typed. */
export function commandText(argv: string[]): string {
  if (argv.length === 3 && argv[0] === '/bin/sh') return argv[2] ?? ''
  return typedCommand(argv)
}
