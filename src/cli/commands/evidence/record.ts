import { type RecordedBaseline, type RecordOptions, record } from '../../../baseline/index.js'
import { count, oneLine } from '../../../support/index.js'
import { type OutputOptions, printResult } from '../../terminal/output.js'
import { withQuietProgress } from '../../terminal/progress.js'

const mostMasks = 30

export async function recordBaseline(
  name: string,
  command: string[],
  options: RecordOptions & OutputOptions,
): Promise<void> {
  const recorded = await withQuietProgress((progress) => record(name, command, { ...options, ...progress }))
  printResult(options, recorded, () => describeBaseline(recorded).join('\n'))
}

function describeBaseline({ name, path, cases, recordings, masks, sealed, warnings }: RecordedBaseline): string[] {
  const places = [...new Map(masks.map((mask) => [mask.where, mask])).values()]
  const shown = places.slice(0, mostMasks)
  return [
    `Recorded ${count(cases, 'case')} ${recordings} times, in ${path}`,
    masks.length === 0 ? 'Nothing is masked.' : 'Masked:',
    ...shown.map(
      ({ type, where, count: times }) =>
        `  ${type === 'given' ? '--mask ' : ''}${oneLine(where)}${times > 1 ? `  (${times} times)` : ''}`,
    ),
    ...(places.length > shown.length ? [`  and ${places.length - shown.length} more, which --json lists`] : []),
    ...(sealed.length > 0
      ? [`Sealed with it: ${oneLine(sealed.slice(0, 10).join(', '))}${sealed.length > 10 ? ', …' : ''}`]
      : []),
    ...warnings.map((warning) => `warning: ${oneLine(warning)}`),
    `To use it, write "baseline: ${name}" as a step's check.`,
  ]
}
