import type { BacklogDocument } from './document.js'
import { findWorkSections, type LevelName, type Levels } from './levels.js'
import { stageWords } from './marks.js'
import { groupName, imperative, most } from './names.js'
import { ancestorsOf, contains, descendantsOf, isWithin, type Part } from './tree.js'

/** How surely a level is the one that lists the work. Neighbouring grades are close enough to ask about. */
const grade = { last: 0, weak: 2, plain: 4, rival: 6, usual: 7, likely: 8, clear: 9, named: 11, sure: 13 }

/** The levels that a reader might take for the tasks, the likeliest first. */
export function rankLevels(document: BacklogDocument, levels: Levels): LevelName[] {
  const grades = gradeLevels(document, levels)
  const [best, ...others] = (Object.keys(grades) as LevelName[])
    .filter((name) => levels[name].length > 0)
    .sort((a, b) => grades[b] - grades[a])
  if (!best) return []
  const isClose = (name: LevelName) => grades[name] >= Math.max(grade.rival, grades[best] - 1)
  return [best, ...others.filter(isClose)]
}

function gradeLevels(document: BacklogDocument, levels: Levels): Record<LevelName, number> {
  const { phases, numbers, bullets } = levels
  const ofPhases = gradePhases(document, levels)
  // A list that is all that each phase holds may be its tasks, or the details of one task.
  const ofLists = ofPhases >= grade.rival && most(phases, startsWithList) && levels.boxes.length === 0
  const listed = numbers.length > 0 ? 'numbers' : 'bullets'
  return {
    boxes: gradeBoxes(levels, ofPhases),
    rows: gradeRows(levels),
    tasks: gradeTasks(document, levels),
    phases: ofPhases,
    headings: gradeHeadings(document, levels, ofPhases),
    numbers: grade.weak,
    bullets: grade.weak,
    [listed]: ofLists && most(bullets, (item) => isWithin(phases, item)) ? grade.usual : grade.plain,
    parents: grade.last,
    whole: grade.last,
  }
}

const startsWithList = ({ children }: Part) => children[0]?.kind === 'item'
const givesOrder = ({ title }: Part) => imperative.test(title)

/** Those of `sections` that hold any of `parts`. */
function holding(sections: Part[], parts: Part[]): Part[] {
  const holders = new Set(parts.flatMap(ancestorsOf))
  return sections.filter((section) => holders.has(section))
}

function gradeBoxes({ boxes, phases, tasks }: Levels, ofPhases: number): number {
  const hasOwnId = ({ id = '', series }: Part) =>
    series === 't' || (series !== 'step' && (id.includes('.') || (id !== '' && tasks.length === 0)))
  if (most(boxes, hasOwnId)) return grade.sure
  return ofPhases > grade.usual && holding(phases, boxes).length === 0 && phases.length > 2 ? grade.plain : grade.usual
}

/** A table with about a row for each heading or box only sums those up. */
function gradeRows({ rows, boxes, tasks, phases }: Levels): number {
  const isSummary = rows.length <= Math.max(boxes.length, 1.5 * tasks.length, 1.5 * phases.length)
  return !isSummary && most(rows, ({ row }) => row?.isSurelyWork) ? grade.sure : grade.weak + 1
}

/** Numbered headings that stand apart from more phases or boxes are a guide to something, such as a quick start. */
function gradeTasks(document: BacklogDocument, { tasks, phases, boxes }: Levels): number {
  const isInWork = tasks.some((task) => isWithin([...findWorkSections(document), ...phases], task))
  if (isInWork || most(boxes, (box) => isWithin(tasks, box))) return grade.named
  // Of all series, only these never name a topic, as "S3" and "Issue 12" may.
  const areTasks = tasks.some(({ series = '' }) => /^(task|(user )?story|ticket|us)$/.test(series))
  if (!areTasks && tasks.length === 1) return grade.weak
  const ownPhases = phases.filter((phase) => !isWithin(tasks, phase))
  if (ownPhases.length > 1 && ownPhases.length >= tasks.length) return areTasks ? grade.usual : grade.weak
  return !areTasks && boxes.length > tasks.length ? grade.rival : grade.named
}

const isStage = ({ series = '' }: Part) => stageWords.split('|').includes(series)
const longestListedTask = 60

/** A phase is a task if it has a name and describes its work. It is a group if it lists boxes, or only short lines. */
function gradePhases(document: BacklogDocument, { phases, boxes, bullets }: Levels): number {
  if (phases.length < 2 || !most(phases, ({ title }) => title)) return grade.last + 1
  if (holding(phases, boxes).length * 2 >= phases.length) return grade.rival
  if (!most(phases, startsWithList)) return grade.likely
  const isOnlyLists =
    findWorkSections(document).length === 0 &&
    bullets.every((item) => isWithin(phases, item)) &&
    most(bullets, ({ name }) => name.length <= longestListedTask)
  return isOnlyLists || !phases.every(isStage) ? grade.rival : grade.likely
}

/** Headings are tasks if they give orders or describe their work, and groups if they only stand above lists. */
function gradeHeadings(document: BacklogDocument, levels: Levels, ofPhases: number): number {
  const { headings, phases, boxes, numbers, bullets } = levels
  const areNumbered = most(headings, ({ id }) => id)
  if (ofPhases >= grade.rival) {
    const divide =
      headings.length > phases.length && most(phases, (phase) => headings.some(({ parent }) => parent === phase))
    const areWork = most(headings, (part) => givesOrder(part) || part.id?.includes('.'))
    if (divide && areWork) return boxes.length > 0 && !most(headings, givesOrder) ? grade.rival : grade.clear
    if (phases.every(isStage) || !headings.every((part) => isWithin(phases, part))) return grade.weak
  }
  const work = findWorkSections(document)
  const isListed = (part: Part) =>
    isWithin(work, part) || /task/i.test(groupName.exec(part.parent?.name ?? '')?.[0] ?? '')
  const areListed = headings.length > 1 && headings.every(isListed)
  if (areNumbered ? areListed || most(headings, givesOrder) : areListed && boxes.length === 0 && work.length > 0)
    return grade.clear
  const hasDetails = (part: Part) => document.isCriterion(part) || /^description\W*$/i.test(part.name)
  const isOutside = (box: Part) => !isWithin(headings, box)
  if (headings.some((heading) => descendantsOf(heading).some(hasDetails)) && !most(boxes, isOutside)) return grade.clear

  const marked = boxes.length > 0 ? boxes : numbers
  if (marked.some(isOutside)) return grade.weak
  const isDescribed = (part: Part) => part.children.length > 0 && !bullets.some((item) => contains(part, item))
  if (marked.length === 0 && most(headings, (part) => givesOrder(part) || isDescribed(part))) return grade.likely
  if (!most(headings, startsWithList) && (headings.length > 1 || marked.length === 0)) return grade.likely
  return boxes.length > 0 && most(headings, givesOrder) ? grade.rival : grade.weak
}
