import type { ReadingOptions } from '../../read-as-begun.js'
import { type Backlog, BacklogError, type Reading } from '../backlog.js'
import { rankLevels } from './choose-level.js'
import { sortOtherText } from './context.js'
import { type BacklogDocument, readDocument } from './document.js'
import { findBacklogFrontMatter, readFrontMatter } from './front-matter.js'
import { findLevels, type LevelName, type Levels, levelFormats } from './levels.js'
import { normaliseListMarks } from './list-marks.js'
import { readTasks } from './tasks.js'
import { warnOfUnreadWork } from './warnings.js'

/** Finds the level at which a file lists its work. All that is beneath a task stays with it, and the rest is context. */
export function readMarkdown(text: string, { by }: ReadingOptions = {}): Backlog {
  const { frontMatter, document, levels, ranked } = readStructure(text)
  const name = by === undefined ? ranked[0] : levelNamed(by, levels)
  if (!name) return { format: 'Markdown', isOrdered: true, tasks: [] }
  const read = readTasks(document, levels[name])
  const [above, around] = [readFrontMatter(frontMatter), sortOtherText(document, read)]
  const isAmbiguous = by === undefined && ranked.length > 1
  return {
    format: name === 'boxes' && levels.boxes[0]?.series === 't' ? "spec-kit's tasks" : levelFormats[name],
    title: document.title?.words,
    isOrdered: true,
    tasks: [...read.tasks.values()],
    passages: [...above.passages, ...around.passages],
    leftOut: [...above.leftOut, ...around.leftOut],
    readings: isAmbiguous ? describeReadings(document, levels, ranked) : [],
    warnings: warnOfUnreadWork(document, levels, name, read),
  }
}

/** A file's tree, the levels at which it might list work, and the likeliest of those. */
export function readStructure(text: string) {
  const typed = text.split(/\r\n?|\n/)
  const frontMatter = findBacklogFrontMatter(typed)
  const skipped = frontMatter?.lastLine ?? 0
  const document = readDocument(normaliseListMarks(typed.map((line, index) => (index < skipped ? '' : line))))
  const levels = findLevels(document)
  return { frontMatter, document, levels, ranked: rankLevels(document, levels) }
}

function levelNamed(by: string, levels: Levels): LevelName {
  const names = (Object.keys(levels) as LevelName[]).filter((name) => levels[name].length > 0)
  const name = names.find((each) => each === by.toLowerCase())
  if (name) return name
  throw new BacklogError(
    `This cannot be read by "${by}". ${names.length > 0 ? `Choose one of: ${names.join(', ')}.` : 'It holds no task.'}`,
  )
}

/** A reading that leaves nothing to do is no choice. */
function describeReadings(document: BacklogDocument, levels: Levels, names: LevelName[]): Reading[] {
  const readings = names
    .map((name) => {
      const open = [...readTasks(document, levels[name]).tasks.values()].filter(({ isFinished }) => !isFinished)
      return { name, description: levelFormats[name], stepCount: open.length }
    })
    .filter(({ stepCount }) => stepCount > 0)
  return readings.length > 1 ? readings : []
}
