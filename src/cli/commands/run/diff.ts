import { describeDependency } from '../../../engine/index.js'
import { createReportMask, styleFor, type TextStyle } from '../../../report/index.js'
import { diffStep, findRun, openJournal, readRun, type StepDiff } from '../../../run/index.js'
import { type OutputOptions, printResult } from '../../terminal/output.js'

export async function diff(step: string, options: OutputOptions & { run?: string }): Promise<void> {
  const folder = await findRun(process.cwd(), options.run)
  const found = await diffStep(readRun(folder), step, createReportMask(folder, openJournal(folder).events))
  printResult(options, found, () => diffText(found, styleFor(process.stdout)))
}

const statusWords = { added: 'new', changed: 'changed', deleted: 'deleted', renamed: 'renamed' }

function diffText(
  { step, status, request, files, dependencies, leftOut, patch }: StepDiff,
  { colors }: TextStyle,
): string {
  const section = (heading: string, lines: string[]) =>
    lines.length > 0 && [colors.bold(heading), ...lines.map((line) => `  ${showControls(line)}`)].join('\n')
  const paint = (line: string) => {
    if (/^(diff --git|--- (a\/|\/dev)|\+\+\+ (b\/|\/dev))/.test(line)) return colors.bold(line)
    const color = { '+': colors.green, '-': colors.red, '@': colors.cyan }[line.charAt(0)]
    return color ? color(line) : line
  }
  const parts = [
    colors.bold(showControls(`Step ${step} (${status}): ${request.split('\n')[0]}`)),
    section('Files', files.map(fileLine)) || 'No file was changed.',
    section(
      'Dependencies',
      dependencies.map((each) => `${describeDependency(each)} (${each.manifest})`),
    ),
    section(
      'Left out',
      leftOut.map(({ path, reason, neededBy }) => `${path} ${reason}${neededBy ? `, and ${neededBy} needs it` : ''}`),
    ),
    patch.split(/\r?\n/).map(showControls).map(paint).join('\n'),
  ]
  return parts.filter(Boolean).join('\n\n')
}

function fileLine({ path, from, status, additions, deletions, notShown }: StepDiff['files'][number]): string {
  const size = notShown ? `${notShown}, not shown` : `+${additions} -${deletions}`
  return `${statusWords[status].padEnd(7)}  ${from ? `${from} → ` : ''}${path}  (${size})`
}

/** Spells out the characters that would steer a terminal or reorder the text, since a reviewer should know of them. */
function showControls(line: string): string {
  const spell = (character: string) => `<U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}>`
  return line.replace(/[^\P{Cc}\t]|[\u202a-\u202e\u2066-\u2069]/gu, spell)
}
