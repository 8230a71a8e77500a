import { groupBy } from '../../../support/index.js'
import type { Backlog } from '../backlog.js'
import { recordOf } from './fields.js'
import { itemsOf, recordOfJson } from './json-records.js'
import { isObject, type JsonObject } from './parse-json.js'
import { finishWithParents } from './status.js'
import { backlogOfRecords } from './to-backlog.js'

const inBoardOrder = (list: unknown) =>
  itemsOf(list)
    .filter(isObject)
    .sort((a, b) => Number(a.pos) - Number(b.pos))

/** Reads a board as it is shown, list by list. A card's list is its status, and its checklists hold its subtasks. */
export function readTrello(json: unknown): Backlog | undefined {
  if (!isObject(json) || !Array.isArray(json.cards) || !Array.isArray(json.lists)) return undefined
  const cards = groupBy(inBoardOrder(json.cards), ({ idList }) => idList)
  const checklists = groupBy(inBoardOrder(json.checklists), ({ idCard }) => idCard)
  const readCard = (card: JsonObject, list: JsonObject) => {
    const record = recordOfJson(card)
    record.values.set('listname', [list.closed ? 'archived' : String(list.name ?? '')])
    const items = (checklists.get(card.id) ?? []).flatMap(({ checkItems }) => inBoardOrder(checkItems))
    const subtasks = items.map(({ name, state }) =>
      recordOf([
        ['title', String(name ?? '')],
        ['done', String(state === 'complete')],
      ]),
    )
    return [record, ...subtasks.map((subtask) => ({ ...record, ...subtask, parent: record }))]
  }
  const records = inBoardOrder(json.lists).flatMap((list) =>
    (cards.get(list.id) ?? []).flatMap((card) => readCard(card, list)),
  )
  const backlog = backlogOfRecords(finishWithParents(records), { format: 'a Trello board', isOrdered: true })
  return { ...backlog, title: typeof json.name === 'string' ? json.name : undefined }
}
