import { Scalar, stringify } from 'yaml'
import { oneLine } from '../support/index.js'
import type { Step } from './chain.js'
import { fencedBlock } from './markdown/code-spans.js'
import { withoutInvisible } from './markdown/typed-text.js'
import { writeLinks } from './steps/links.js'

/** A step to write. `check` is the text of its check cell. */
export type StepDraft = Pick<Step, 'id' | 'request' | 'buildsOn' | 'after' | 'line'> & { check?: string }

/** The request of a plan that was written from no backlog. A run refuses it. */
export const placeholderRequest = 'Replace this with your first request'

const longestCell = 160
const tableHeader = "| # | Request | Builds on | Foundation? | Check the agent can't edit |\n|---|---|---|---|---|"

/** The text of a plan that reads back as these steps. Settings are as the front matter spells them. */
export function writePlan(title: string, settings: object, steps: StepDraft[], introduction?: string): string {
  const yaml = writeSettings(settings)
  const parts = steps.map((step) => ({ ...step, ...divideRequest(step.request) }))
  const rows = parts.map(
    ({ id, cell, check, ...links }) =>
      `| ${id} | ${cell.replaceAll('|', '\\|')} | ${writeLinks(links)} | No | ${check ? `${check} ` : ''}|`,
  )
  const blocks = [
    yaml && `---\n${yaml}---`,
    `# ${oneLine(title).replace(/[|｜│┃<]/g, ' ')}`,
    introduction,
    [tableHeader, ...rows].join('\n'),
    ...parts.map(({ id, section }) => section && writeSection(id, section)),
  ]
  return `${blocks.filter(Boolean).join('\n\n')}\n`
}

export function writeSection(id: string, text: string, depth = 2): string {
  return `${'#'.repeat(depth)} Step ${id}\n\n${isProse(text) ? text : fencedBlock(text, 'request')}`
}

/** The settings that have a value, as YAML. Empty if there are none. */
export function writeSettings(settings: object): string {
  const given = Object.entries(settings).filter(([, value]) => Object.keys(value ?? {}).length > 0)
  const styled = given.map(([name, value]) => [name, name === 'instructions' ? literalBlock(value) : value])
  return given.length > 0 ? stringify(Object.fromEntries(styled), { lineWidth: 0 }) : ''
}

function literalBlock(text: string): Scalar {
  return Object.assign(new Scalar(text), { type: Scalar.BLOCK_LITERAL })
}

/** A request's first paragraph goes in the table if a cell can hold it unchanged. */
export function divideRequest(request: string): { cell: string; section: string } {
  const [cell = '', ...rest] = request.split('\n\n')
  const section = rest.join('\n\n')
  const isPlain =
    cell === withoutInvisible(cell).trim() &&
    /[\p{L}\d]/u.test(cell) &&
    !/[\n｜│┃\ufdd0\ufdd1]|<(\/?br|!--)/i.test(cell)
  return isPlain && cell.length <= longestCell && section !== cell ? { cell, section } : { cell: '', section: request }
}

/** Whether nothing in the text could be taken for a part of the plan. */
function isProse(text: string): boolean {
  const isLine = (line: string) => /^$|^ *([-*] (\[.\] )?)?(\*\*|`)?[\p{L}\d]/u.test(line)
  return /^\S/.test(text) && text.split('\n').every(isLine) && !/[|｜│┃]|<!--|```|~~~/.test(withoutInvisible(text))
}
