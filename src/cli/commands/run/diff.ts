import { describeDependency } from '../../../engine/index.js'
import {
  readStepDiff,
  type StepDiff,
  showControls,
  stepBehaviourText,
  styleFor,
  type TextStyle,
} from '../../../report/index.js'
import { findRun } from '../../../run/index.js'
import { type OutputOptions, printResult } from '../../terminal/output.js'

export async function diff(step: string, options: OutputOptions & { run?: string }): Promise<void> {
  const folder = await findRun(process.cwd(), options.run)
  const found = await readStepDiff(folder, step)
  const style = styleFor(process.stdout)
  const behaviour = () => stepBehaviourText(found.summary, found.step, style, options.run !== undefined)
  printResult(options, found.diff, () => diffText(found.diff, behaviour(), style))
}

const statusWords = { added: 'new', changed: 'changed', deleted: 'deleted', renamed: 'renamed' }

function diffText(
  { step, status, request, files, dependencies, leftOut, patch }: StepDiff,
  behaviour: string,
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
    behaviour,
    patch.split(/\r?\n/).map(showControls).map(paint).join('\n'),
  ]
  return parts.filter(Boolean).join('\n\n')
}

function fileLine({ path, from, status, additions, deletions, notShown }: StepDiff['files'][number]): string {
  const size = notShown ? `${notShown}, not shown` : `+${additions} -${deletions}`
  return `${statusWords[status].padEnd(7)}  ${from ? `${from} → ` : ''}${path}  (${size})`
}
