import { findFrontMatter } from '../../markdown/front-matter.js'
import { readOutline, tooDeepLine } from '../../markdown/outline.js'
import { findTables, type PlanTable, readRows } from '../../markdown/table.js'
import { bareWords } from '../../markdown/typed-text.js'
import { settingNames } from '../../settings/schemas.js'
import { isTicketFile } from '../trackers/ticket-file.js'
import { most } from './names.js'
import { readStructure } from './read-markdown.js'

export type PlanLikeness = 'sure' | 'maybe' | 'none'

/** A plan that was read as a backlog would lose its checks, so only a backlog's clear structure outweighs a table like a plan's. */
export function markdownPlanLikeness(text: string): PlanLikeness {
  if (tooDeepLine(text)) return 'none'
  const lines = text.split('\n')
  const { levels, ranked } = readStructure(text)
  const keys = [...(findFrontMatter(lines)?.yaml ?? '').matchAll(/^[\w-]+/gm)].map(([key]) => key.toLowerCase())
  // A backlog's own front matter may have instructions too.
  if (keys.some((key) => key !== 'instructions' && settingNames.includes(key))) return 'sure'
  if (isTicketFile(text)) return 'none'
  const tables = findTables(readOutline(lines).lines)
  const hasOwnHeader = ({ line, header }: PlanTable) =>
    header.likeness > 1 && ownHeader.test(bareWords(lines[line - 1] ?? ''))
  const [level] = ranked
  const tasks = level ? levels[level] : []
  if (tasks[0]?.series === 't' && !/\|\W*request\W*\|/i.test(text)) return 'none'

  // A plan's own sections are headed "Step 1", and may hold boxes.
  const hasStepSections = levels.tasks.some(({ series }) => series === 'step')
  const isInStep = level === 'tasks' && hasStepSections
  const listsWork = level === 'rows' || (/^(boxes|tasks|phases)$/.test(level ?? '') && !isInStep)
  const isPlanTable = (table: PlanTable) =>
    table.within === 'text' &&
    (hasOwnHeader(table) ||
      hasChecks(table, level === 'rows') ||
      (level !== 'rows' && table.header.likeness === 3 && table.rows.length > 2 * tasks.length))
  if (listsWork && !tables.some(isPlanTable)) return 'none'

  if (tables.some(hasOwnHeader)) return 'sure'
  const headers = tables.map(({ header }) => header)
  const checked = headers.filter(({ positions }) => 'check' in positions || 'foundation' in positions)
  if (headers.some(({ likeness }) => likeness === 3) || checked.some(({ positions }) => 'id' in positions))
    return 'sure'
  // A plan whose header is missing, or in other words.
  const numberedRows = text.match(/^\s*\|\s*\d+\s*\|.*/gm) ?? []
  const hasBareSteps = /^#+\s*step \d+\W*$/im.test(text)
  if (hasStepSections && numberedRows.some((row) => hasBareSteps || /\|\s*`[^|]+`\s*\|?\s*$/.test(row))) return 'sure'
  if (/\|\W*(builds on|foundation\?)/i.test(text)) return 'sure'
  const isLike = (table: PlanTable) =>
    table.header.likeness > (tasks.length > 1 ? 1 : 0) || checked.includes(table.header)
  return tables.some(isLike) && !(isInStep && numberedRows.length === 0) ? 'maybe' : 'none'
}

const ownHeader = /(^|\|) ?(requests?|prompt|builds on|foundation\??|check the agent[^|]*) ?(\||$)/i

/** Whether the table has a column of checks for its tasks, with a command or a file in it and no mere prose. */
function hasChecks(table: PlanTable, hasStatus: boolean): boolean {
  const { likeness, positions } = table.header
  const isCheck = (cell: string) =>
    /^(`[^`]+`|\S+[./]\w+)(\s*([,;+<]|and\b)|$)|^(person|review|human|manual)\b/i.test(cell)
  const cells = readRows(table).flatMap(({ check }) => check || [])
  // Among tickets' acceptance criteria, one may look like a check by chance.
  return (likeness === 3 || 'id' in positions) && (hasStatus ? most(cells, isCheck) : cells.some(isCheck))
}
